//! `soak FAULTS SEED`

fn main() {
    let number = |place| {
        std::env::args()
            .nth(place)
            .and_then(|word| word.parse::<u64>().ok())
            .unwrap()
    };
    println!("{}", adom_e2e::soak(number(2), number(1) as usize));
}

//! The benchmarks, which print the tables of `docs/performance.md`. `cargo xtask bench` runs this.
//!
//! With no argument it prints all four tables. An argument picks one: `peers`, `growth`, `network`
//! or `fleet`. Any other argument picks the rows of the `peers` table whose names contain it.
//!
//! The modules are these:
//!
//! - `peers`, `growth`, `network` and `fleet` each print one table.
//! - `calls`, `transfers`, `tunnels` and `browser` hold the measurements.
//! - `testbed` is what they run on, `slow_link` simulates a distant network, and `timing` times.

mod browser;
mod calls;
mod fleet;
mod growth;
mod network;
mod peers;
mod slow_link;
mod testbed;
mod timing;
mod transfers;
mod tunnels;

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    // This table applies the filter itself, row by row, and prints nothing if no row matches.
    peers::print_table(&filter);

    if is_selected("growth", &filter) {
        println!();
        growth::print_table();
    }
    if is_selected("network", &filter) {
        println!();
        network::print_table();
    }
    if is_selected("fleet", &filter) {
        println!();
        fleet::print_table();
    }
}

fn is_selected(table: &str, filter: &str) -> bool {
    filter.is_empty() || filter == table
}

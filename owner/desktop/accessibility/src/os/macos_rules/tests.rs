//! The rules together, on applications made of fakes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::control::Control;
use super::element::{Element, Value};
use super::fake::Fake;
use super::names::Names;
use super::{act, tree};
use crate::{Action, CellPosition, Checked, ErrorKind, Excerpt, Limits, Node, Role, Tree};

const SHOWING: Limits = Limits { max_nodes: 100, max_depth: 10, hidden: false };
const ALL: Limits = Limits { hidden: true, ..SHOWING };

fn control(element: &Fake) -> Control<Fake> {
    Control::read(element.clone(), None).unwrap()
}

fn read(root: &Fake, limits: Limits) -> Tree {
    tree::read(&Names::default(), control(root), limits).unwrap()
}

fn window(children: &[&Fake]) -> Fake {
    Fake::new("AXWindow").at(0.0, 500.0).holding(children)
}

fn roles(node: &Node) -> Vec<Role> {
    std::iter::once(node.role)
        .chain(node.children.iter().flat_map(roles))
        .collect()
}

#[test]
fn a_password_is_never_asked_for_even_as_a_label() {
    let secret = Fake::new("AXTextField")
        .text("AXSubrole", "AXSecureTextField")
        .text("AXValue", "hunter2");
    let labelled = Fake::new("AXButton").with("AXTitleUIElement", Value::Element(secret.clone()));
    let field = &read(&window(&[&secret, &labelled]), ALL).root.children[0];
    assert_eq!((field.role, field.password, &field.value), (Role::Edit, true, &None));
    assert_eq!(control(&secret).text(100).unwrap_err().kind, ErrorKind::Password);
    assert!(!secret.state().asked.contains(&"AXValue"));
}

#[test]
fn names_and_states_are_translated() {
    let label = Fake::new("AXStaticText").text("AXValue", "Format:");
    let choice = Fake::new("AXPopUpButton")
        .text("AXTitle", "PDF")
        .text("AXValue", "PDF");
    let choice = choice.with("AXTitleUIElement", Value::Element(label));
    let mixed = Fake::new("AXCheckBox").with("AXValue", Value::Number(2.0));
    let tab = Fake::new("AXRadioButton")
        .text("AXSubrole", "AXTabButton")
        .with("AXValue", Value::Flag(true));
    let nodes = read(&window(&[&choice, &mixed, &tab]), SHOWING).root.children;
    assert_eq!((nodes[0].name.as_str(), nodes[0].value.as_deref()), ("Format:", Some("PDF")));
    assert_eq!(nodes[1].checked, Some(Checked::Mixed));
    assert_eq!((nodes[2].role, nodes[2].selected, nodes[2].checked), (Role::Tab, Some(true), None));
}

#[test]
fn what_is_scrolled_away_is_not_showing_until_it_is_scrolled_to() {
    let (far, bar) =
        (Fake::new("AXButton").at(440.0, 20.0), Fake::new("AXScrollBar").settable("AXValue"));
    let content = Fake::new("AXGroup").at(0.0, 900.0).holding(&[&far]);
    let area = Fake::new("AXScrollArea")
        .at(0.0, 100.0)
        .with("AXVerticalScrollBar", Value::Element(bar.clone()));
    let root = window(&[&area.holding(&[&content])]);
    assert_eq!(roles(&read(&root, SHOWING).root), [Role::Window, Role::ScrollArea, Role::Group]);
    assert!(!read(&far, ALL).root.showing);
    act::perform(&control(&far), &Action::ScrollIntoView).unwrap();
    assert_eq!(control(&bar).range().unwrap().unwrap().value, 500.0);
}

#[test]
fn the_menu_bar_comes_with_hidden_controls_and_acts_only_on_its_window() {
    let close = Fake::new("AXMenuItem").text("AXTitle", "Close").pressable();
    let line = Fake::new("AXMenuItem").with("AXEnabled", Value::Flag(false));
    let file = Fake::new("AXMenuBarItem")
        .holding(&[&Fake::new("AXMenu").at(0.0, 0.0).holding(&[&close, &line])]);
    let bar = Fake::new("AXMenuBar").at(-100.0, 200.0).holding(&[&file]);
    let (front, back) = (window(&[]), window(&[]));
    let application = Fake::new("AXApplication").holding(&[&front, &back]);
    application
        .with("AXMenuBar", Value::Element(bar))
        .with("AXMainWindow", Value::Element(front.clone()));
    assert_eq!(roles(&read(&front, SHOWING).root), [Role::Window]);
    assert_eq!(
        roles(&read(&front, ALL).root),
        [Role::Window, Role::MenuBar, Role::MenuItem, Role::Menu, Role::MenuItem, Role::Separator]
    );

    let names = Names::default();
    let choose = |window| {
        let root = tree::read(&names, control(window), ALL).unwrap().root;
        let item = &root.children[0].children[0].children[0].children[0];
        assert!(!item.showing);
        let outcome = act::perform(&names.resolve(&item.id).unwrap(), &Action::Invoke);
        (outcome.is_ok(), close.state().asked.contains(&"AXPress"))
    };
    assert_eq!([&back, &front].map(choose), [(false, false), (true, true)]);
}

#[test]
fn a_hang_keeps_what_was_read_and_a_vanished_control_is_left_out() {
    let (vanished, hung) = (Fake::new("AXImage"), Fake::new("AXSlider"));
    (vanished.state().fault, hung.state().fault) = (Some(ErrorKind::Gone), Some(ErrorKind::Hung));
    let tree =
        read(&window(&[&vanished, &Fake::new("AXButton"), &hung, &Fake::new("AXLink")]), SHOWING);
    assert_eq!(
        (roles(&tree.root), tree.timed_out, tree.truncated),
        (vec![Role::Window, Role::Button], true, false)
    );
}

#[test]
fn a_cell_selects_its_row_and_is_found_by_place() {
    let cells = ["R1", "R2"].map(|text| Fake::new("AXStaticText").text("AXValue", text));
    let rows = cells.each_ref().map(|cell| Fake::new("AXRow").holding(&[cell]));
    let table = Fake::new("AXTable")
        .holding(&rows.each_ref())
        .with("AXRows", Value::Elements(rows.to_vec()));
    let table = table.settable("AXSelectedRows");
    let selected = |cell, action| {
        act::perform(&control(cell), &action).unwrap();
        table.list("AXSelectedRows", 0, 9).unwrap().unwrap()
    };
    assert!(selected(&cells[0], Action::Select) == rows[..1]);
    assert!(selected(&cells[1], Action::AddToSelection) == rows);
    assert!(selected(&cells[0], Action::RemoveFromSelection) == rows[1..]);

    let grid =
        tree::grid(&Names::default(), &table, Some(CellPosition { row: 1, column: 0 })).unwrap();
    assert_eq!((grid.rows, grid.columns, grid.cell.unwrap().name.as_str()), (2, 1, "R2"));
    assert!(
        tree::grid(&Names::default(), &table, Some(CellPosition { row: 2, column: 0 })).is_err()
    );
}

#[test]
fn a_stepper_is_stepped_and_an_ignored_change_is_an_error() {
    let numbers = [("AXValue", 1.0), ("AXMinValue", 0.0), ("AXMaxValue", 9.0)];
    let stepper = numbers
        .into_iter()
        .fold(Fake::new("AXIncrementor"), |fake, (name, number)| {
            fake.with(name, Value::Number(number))
        });
    act::perform(&control(&stepper), &Action::SetValue(4.0)).unwrap();
    assert_eq!(control(&stepper).range().unwrap().unwrap().value, 4.0);
    assert!(act::perform(&control(&stepper), &Action::SetValue(2.0)).is_err());
    assert!(
        act::perform(&control(&Fake::new("AXTextField")), &Action::SetText("a".into())).is_err()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_walk_ends_within_its_limit_even_in_a_loop(links in prop::collection::vec((0..9usize, 0..9usize), 0..30), max_nodes in 1..10usize) {
        let groups = [(); 9].map(|()| Fake::new("AXGroup"));
        for (index, group) in groups.iter().enumerate() {
            let children = links.iter().filter(|link| link.0 == index).map(|link| groups[link.1].clone());
            group.clone().with("AXChildren", Value::Elements(children.collect()));
        }
        let (whole, part) = (roles(&read(&groups[0], ALL).root).len(), read(&groups[0], Limits { max_nodes, ..ALL }));
        prop_assert_eq!((roles(&part.root).len(), part.truncated), (whole.min(max_nodes), whole > max_nodes));
    }

    #[test]
    fn text_is_cut_between_characters(text in "[a😀]{0,20}", most in 0..20usize) {
        let units = Value::Number(text.encode_utf16().count() as f64);
        let area = Fake::new("AXTextArea").text("AXValue", &text).with("AXNumberOfCharacters", units);
        prop_assert_eq!(control(&area).text(most).unwrap(), Excerpt { text: text.chars().take(most).collect(), truncated: text.chars().count() > most });
    }
}

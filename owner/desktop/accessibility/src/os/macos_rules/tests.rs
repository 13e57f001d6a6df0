//! Tests of the rules together, on applications made of fake elements.
//!
//! The rules are the macOS adapter's logic in this folder.

use proptest::prelude::*;

use super::element::{Element, Value};
use super::fake::Fake;
use super::ids::IdTable;
use super::{act, grid, tree};
use crate::os::native_rules::fixed_seed::fixed_seed;
use crate::{Action, CellPosition, Checked, ErrorKind, Limits, Node, Result, Role, Tree};

const SHOWING: Limits = Limits { max_nodes: 100, max_depth: 10, hidden: false };
const ALL: Limits = Limits { hidden: true, ..SHOWING };
const GROUP_COUNT: usize = 9;

fn read(root: &Fake, limits: Limits) -> Tree {
    tree::read(&IdTable::default(), root.control(), limits).unwrap()
}

fn perform(element: &Fake, action: Action) -> Result<()> {
    act::perform(&element.control(), &action)
}

fn number_in(element: &Fake) -> f64 {
    element.control().range().unwrap().unwrap().value
}

fn window(children: &[&Fake]) -> Fake {
    Fake::new("AXWindow")
        .with_top_and_height(0.0, 500.0)
        .with_children(children)
}

/// Lists the roles of a node and of everything inside it, each parent before its children.
fn roles(node: &Node) -> Vec<Role> {
    let mut found = vec![node.role];
    for child in &node.children {
        found.extend(roles(child));
    }
    found
}

#[test]
fn a_password_is_never_asked_for_even_as_a_label() {
    let secret = Fake::new("AXTextField")
        .with("AXSubrole", "AXSecureTextField")
        .with("AXValue", "hunter2");
    let labelled = Fake::new("AXButton").with("AXTitleUIElement", &secret);

    let tree = read(&window(&[&secret, &labelled]), ALL);

    let field = &tree.root.children[0];
    assert_eq!(field.role, Role::Edit);
    assert!(field.password);
    assert_eq!(field.value, None);
    assert_eq!(secret.control().text(100).unwrap_err().kind, ErrorKind::Password);
    assert!(!secret.was_asked_for("AXValue"));
}

#[test]
fn names_and_states_are_translated() {
    let label = Fake::new("AXStaticText").with("AXValue", "Format:");
    let pop_up = Fake::new("AXPopUpButton")
        .with("AXTitle", "PDF")
        .with("AXValue", "PDF")
        .with("AXTitleUIElement", &label);
    // macOS gives a check box the value 0 for off, 1 for on and 2 for mixed.
    let check_box = Fake::new("AXCheckBox").with("AXValue", 2.0);
    let tab = Fake::new("AXRadioButton")
        .with("AXSubrole", "AXTabButton")
        .with("AXValue", true);

    let nodes = read(&window(&[&pop_up, &check_box, &tab]), SHOWING).root.children;

    let pop_up_node = &nodes[0];
    assert_eq!(pop_up_node.name, "Format:");
    assert_eq!(pop_up_node.value.as_deref(), Some("PDF"));
    let check_box_node = &nodes[1];
    assert_eq!(check_box_node.checked, Some(Checked::Mixed));
    let tab_node = &nodes[2];
    assert_eq!(tab_node.role, Role::Tab);
    assert_eq!(tab_node.selected, Some(true));
    assert_eq!(tab_node.checked, None);
}

#[test]
fn what_is_scrolled_away_is_not_showing_until_it_is_scrolled_to() {
    let button = Fake::new("AXButton").with_top_and_height(440.0, 20.0);
    let content = Fake::new("AXGroup")
        .with_top_and_height(0.0, 900.0)
        .with_children(&[&button]);
    let bar = Fake::new("AXScrollBar").settable("AXValue");
    let area = Fake::new("AXScrollArea")
        .with_top_and_height(0.0, 100.0)
        .with("AXVerticalScrollBar", &bar)
        .with_children(&[&content]);
    let root = window(&[&area]);
    assert_eq!(roles(&read(&root, SHOWING).root), [Role::Window, Role::ScrollArea, Role::Group]);
    assert!(!read(&button, ALL).root.showing);

    perform(&button, Action::ScrollIntoView).unwrap();

    // The button is in the middle of the content, and a scroll bar's range is 0 to 1000.
    assert_eq!(number_in(&bar), 500.0);
}

/// An application with two windows, and a menu bar whose one closed menu starts with "Close".
struct AppWithMenu {
    main_window: Fake,
    other_window: Fake,
    close_item: Fake,
}

impl AppWithMenu {
    fn new() -> Self {
        let close_item = Fake::new("AXMenuItem").with("AXTitle", "Close").pressable();
        // macOS describes a dividing line as a disabled item with no name.
        let separator = Fake::new("AXMenuItem").with("AXEnabled", false);
        // A menu is closed when it has no height.
        let menu = Fake::new("AXMenu")
            .with_top_and_height(0.0, 0.0)
            .with_children(&[&close_item, &separator]);
        let menu_title = Fake::new("AXMenuBarItem").with_children(&[&menu]);
        let bar = Fake::new("AXMenuBar")
            .with_top_and_height(-100.0, 200.0)
            .with_children(&[&menu_title]);

        let main_window = window(&[]);
        let other_window = window(&[]);
        // The application needs no variable, because each window holds on to it as its parent.
        Fake::new("AXApplication")
            .with("AXMenuBar", &bar)
            .with("AXMainWindow", &main_window)
            .with_children(&[&main_window, &other_window]);
        Self { main_window, other_window, close_item }
    }
}

/// Finds "Close" in the tree of `window`, and invokes it.
fn choose_close_through(window: &Fake) -> Result<()> {
    let ids = IdTable::default();
    let tree = tree::read(&ids, window.control(), ALL).unwrap();
    let item = tree.root.descendants().find(|node| node.name == "Close").unwrap();
    assert!(!item.showing);
    act::perform(&ids.resolve(&item.id).unwrap(), &Action::Invoke)
}

#[test]
fn the_menu_bar_comes_only_with_hidden_controls() {
    let app = AppWithMenu::new();

    assert_eq!(roles(&read(&app.main_window, SHOWING).root), [Role::Window]);
    assert_eq!(
        roles(&read(&app.main_window, ALL).root),
        [Role::Window, Role::MenuBar, Role::MenuItem, Role::Menu, Role::MenuItem, Role::Separator]
    );
}

#[test]
fn a_menu_item_acts_only_on_the_window_that_it_was_reached_through() {
    let app = AppWithMenu::new();

    // The fake ignores the request to make `other_window` the main window, on which a menu acts.
    assert!(choose_close_through(&app.other_window).is_err());
    assert!(!app.close_item.was_asked_for("AXPress"));

    choose_close_through(&app.main_window).unwrap();
    assert!(app.close_item.was_asked_for("AXPress"));
}

#[test]
fn a_hang_keeps_what_was_read_and_a_vanished_control_is_left_out() {
    let vanished = Fake::new("AXImage").failing_with(ErrorKind::Gone);
    let hung = Fake::new("AXSlider").failing_with(ErrorKind::Hung);
    let root = window(&[&vanished, &Fake::new("AXButton"), &hung, &Fake::new("AXLink")]);

    let tree = read(&root, SHOWING);

    assert_eq!(roles(&tree.root), [Role::Window, Role::Button]);
    assert!(tree.timed_out);
    assert!(!tree.truncated);
}

/// A table of one column, whose two cells say "R1" and "R2".
struct TwoRowTable {
    table: Fake,
    rows: [Fake; 2],
    cells: [Fake; 2],
}

impl TwoRowTable {
    fn new() -> Self {
        let cells = ["R1", "R2"].map(|text| Fake::new("AXStaticText").with("AXValue", text));
        let rows = cells.each_ref().map(|cell| Fake::new("AXRow").with_children(&[cell]));
        let table = Fake::new("AXTable")
            .with_children(&rows.each_ref())
            .with("AXRows", Value::Elements(rows.to_vec()))
            .settable("AXSelectedRows");
        Self { table, rows, cells }
    }
}

#[test]
fn a_cell_selects_its_row() {
    let TwoRowTable { table, rows, cells } = TwoRowTable::new();
    let selected_rows = || table.list("AXSelectedRows", 0, usize::MAX).unwrap().unwrap();

    perform(&cells[0], Action::Select).unwrap();
    assert!(selected_rows() == rows[..1]);

    perform(&cells[1], Action::AddToSelection).unwrap();
    assert!(selected_rows() == rows);

    perform(&cells[0], Action::RemoveFromSelection).unwrap();
    assert!(selected_rows() == rows[1..]);
}

#[test]
fn a_cell_is_found_by_its_position() {
    let table = TwoRowTable::new().table;
    let read_row =
        |row| grid::read(&IdTable::default(), &table, Some(CellPosition { row, column: 0 }));

    let grid = read_row(1).unwrap();

    assert_eq!(grid.rows, 2);
    assert_eq!(grid.columns, 1);
    assert_eq!(grid.cell.unwrap().name, "R2");
    assert!(read_row(2).is_err());
}

#[test]
fn a_stepper_is_stepped_and_an_ignored_change_is_an_error() {
    let stepper = Fake::new("AXIncrementor")
        .with("AXValue", 1.0)
        .with("AXMinValue", 0.0)
        .with("AXMaxValue", 9.0);

    perform(&stepper, Action::SetValue(4.0)).unwrap();
    assert_eq!(number_in(&stepper), 4.0);

    // The fake ignores a step down, and its text field cannot be written.
    assert!(perform(&stepper, Action::SetValue(2.0)).is_err());
    assert!(perform(&Fake::new("AXTextField"), Action::SetText("a".into())).is_err());
}

/// Makes groups that hold each other, and returns the first. Each link is a parent and a child.
fn linked_groups(links: &[(usize, usize)]) -> Fake {
    let groups: Vec<_> = (0..GROUP_COUNT).map(|_| Fake::new("AXGroup")).collect();
    for (index, group) in groups.iter().enumerate() {
        let children = links
            .iter()
            .filter(|(parent, _)| *parent == index)
            .map(|(_, child)| groups[*child].clone());
        group.set("AXChildren", Value::Elements(children.collect()));
    }
    groups[0].clone()
}

proptest! {
    #![proptest_config(fixed_seed())]

    #[test]
    fn a_walk_ends_within_its_limit_even_in_a_loop(
        links in prop::collection::vec((0..GROUP_COUNT, 0..GROUP_COUNT), 0..30),
        max_nodes in 1..10usize,
    ) {
        let root = linked_groups(&links);
        let reachable_count = roles(&read(&root, ALL).root).len();

        let limited = read(&root, Limits { max_nodes, ..ALL });

        prop_assert_eq!(roles(&limited.root).len(), reachable_count.min(max_nodes));
        prop_assert_eq!(limited.truncated, reachable_count > max_nodes);
    }

    #[test]
    fn text_is_cut_between_characters(text in "[a😀]{0,20}", max_characters in 0..20usize) {
        let area = Fake::new("AXTextArea")
            .with("AXValue", text.as_str())
            .with("AXNumberOfCharacters", text.encode_utf16().count() as f64);

        let excerpt = area.control().text(max_characters).unwrap();

        prop_assert_eq!(excerpt.text, text.chars().take(max_characters).collect::<String>());
        prop_assert_eq!(excerpt.truncated, text.chars().count() > max_characters);
    }
}

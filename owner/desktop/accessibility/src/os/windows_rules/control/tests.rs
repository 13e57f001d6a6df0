use proptest::prelude::*;

use super::*;
use crate::Excerpt;

fn a(control_type: &str) -> Facts {
    let rect = Some(Rect { x: -300, y: 20, w: 200, h: 100 });
    Facts {
        control_type: role::control_type(control_type),
        is_enabled: true,
        rect,
        ..Facts::default()
    }
}

fn id() -> NodeId {
    NodeId(String::new())
}

#[test]
fn a_password_field_shows_nothing_and_can_be_written() {
    let range = Some(Range { value: 1234.0, minimum: 0.0, maximum: 9999.0 });
    let field = Facts { is_password: true, is_value_writable: Some(true), range, ..a("Edit") };
    let node = field.node(id());
    assert!(!field.shows_value() && node.range.is_none() && node.password && node.settable);
}

#[test]
fn patterns_refine_the_role() {
    let controls = [
        Facts { is_value_writable: Some(true), ..a("Document") },
        Facts { is_value_writable: Some(false), ..a("Document") },
        Facts { class: DIALOG_CLASS.into(), ..a("Window") },
        Facts { is_cell: true, ..a("DataItem") },
        Facts { scroll_percent: Some([-1.0, 0.0]), ..a("Pane") },
    ];
    assert_eq!(
        controls.map(|facts| facts.role()),
        [Role::Edit, Role::Document, Role::Dialog, Role::Cell, Role::ScrollArea]
    );
}

#[test]
fn invoking_does_what_a_click_would() {
    let button = |class: &str| Facts {
        has_invoke: true,
        window: Some(7),
        class: class.into(),
        ..a("Button")
    };
    for (facts, expected) in [
        (button("Button"), Some(Operation::NotifyParent(7))),
        (button("WindowsForms10.BUTTON.app.0.1"), Some(Operation::NotifyParent(7))),
        (button("ButtonBar"), Some(Operation::Invoke)),
        (
            Facts { has_invoke: true, toggle_state: Some(0), ..a("CheckBox") },
            Some(Operation::Toggle),
        ),
        (
            Facts { has_invoke: true, toggle_state: Some(0), ..a("MenuItem") },
            Some(Operation::Invoke),
        ),
        (Facts { is_selected: Some(false), ..a("TabItem") }, Some(Operation::Select)),
        (Facts { expand_state: Some(0), ..a("ComboBox") }, Some(Operation::Expand)),
        (Facts { has_default_action: true, ..a("Custom") }, Some(Operation::DefaultAction)),
        (Facts { has_default_action: true, expand_state: Some(3), ..a("Text") }, None),
        (Facts { is_enabled: false, ..button("Button") }, None),
    ] {
        assert_eq!(facts.operation(&Action::Invoke).ok(), expected, "{facts:?}");
    }
}

#[test]
fn a_chosen_radio_button_is_checked() {
    let node = Facts { is_selected: Some(true), ..a("RadioButton") }.node(id());
    assert_eq!((node.checked, node.selected), (Some(Checked::On), None));
}

#[test]
fn a_view_has_one_bar_for_each_way_that_it_scrolls() {
    let view = Facts { scroll_percent: Some([-1.0, 40.0]), ..a("List") };
    let bar = view.scroll_bar(id(), Axis::Vertical).unwrap();
    assert_eq!(
        (bar.rect, bar.range.unwrap().value),
        (Some(Rect { x: -101, y: 20, w: 1, h: 100 }), 40.0)
    );
    assert_eq!(view.scroll_bar(id(), Axis::Horizontal), None);
    assert!(!view.admits(&a("ScrollBar")) && a("List").admits(&a("ScrollBar")));
}

#[test]
fn the_system_menu_is_no_menu_bar() {
    assert!(!a("TitleBar").admits(&a("MenuBar")) && a("Window").admits(&a("MenuBar")));
}

proptest! {
    #![proptest_config(super::super::seeded())]

    #[test]
    fn text_set_in_a_classic_field_reads_back_the_same(text in "[a😀\n]{0,12}", limit in 0..14usize) {
        let field = Facts { class: "Edit".into(), ..a("Edit") };
        let read = Excerpt::new(with_plain_line_ends(&field.with_own_line_ends(&text)), limit);
        prop_assert_eq!(read, Excerpt { text: text.chars().take(limit).collect(), truncated: text.chars().count() > limit });
    }
}

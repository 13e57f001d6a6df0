"""A GTK 3 window of common controls, which prints a line for each effect that they have.

Usage: gtk_app.py TITLE [TABLE_ROWS]

qt_app.py has the same controls and prints the same lines, so one test can drive either.
"""

import os
import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402

SPACING = 6


def report(*words):
    """Prints a line for the test to read."""
    print(*words, flush=True)


def named(name, widget):
    """Gives a widget that has no label the name by which tests find it."""
    widget.get_accessible().set_name(name)
    return widget


def button(label, on_click):
    """Returns a button that calls on_click with itself."""
    widget = Gtk.Button(label=label)
    widget.connect("clicked", on_click)
    return widget


def box(orientation, widgets):
    container = Gtk.Box(orientation=orientation, spacing=SPACING)
    for widget in widgets:
        container.add(widget)
    return container


def row(*widgets):
    return box(Gtk.Orientation.HORIZONTAL, widgets)


def column(*widgets):
    return box(Gtk.Orientation.VERTICAL, widgets)


def labelled(text, widget):
    """Puts a label beside a widget, and tells accessibility that the two belong together."""
    return row(Gtk.Label(label=text, mnemonic_widget=widget), widget)


def submenu(label, *items):
    menu = Gtk.Menu()
    for item in items:
        menu.append(item)
    return Gtk.MenuItem(label=label, submenu=menu)


def ask_question(source):
    """Runs a modal dialog over the window that holds `source`, and returns when it closes."""
    dialog = Gtk.Dialog(title="Question", transient_for=source.get_toplevel(), modal=True)
    dialog.add_button("Yes", Gtk.ResponseType.YES)
    response = dialog.run()
    if response == Gtk.ResponseType.YES:
        report("yes")
    dialog.destroy()


def menu_bar():
    """Returns a bar with the items File > Export > PDF and File > Confirm.

    With the variable WITH_PASTE set, it also has Edit > Paste.
    """
    bar = Gtk.MenuBar()
    pdf = Gtk.MenuItem(label="PDF")
    pdf.connect("activate", lambda _item: report("pdf"))
    confirm = Gtk.MenuItem(label="Confirm")
    confirm.connect("activate", lambda _item: ask_question(bar))
    bar.append(submenu("File", submenu("Export", pdf), confirm))
    if "WITH_PASTE" in os.environ:
        paste = Gtk.MenuItem(label="Paste")
        paste.connect("activate", lambda _item: report("pasted"))
        bar.append(submenu("Edit", paste))
    return bar


def greeting_row():
    """Returns a text field, a password field, and a button that prints the text."""
    name = named("Name", Gtk.Entry())
    name.connect("changed", lambda _entry: report("name", name.get_text()))
    secret = named("Secret", Gtk.Entry(text="hunter2", visibility=False))
    greet = button("Greet", lambda _button: report("greet", name.get_text()))
    return row(name, secret, greet)


def options_row():
    """Returns a check box, a spin box and a combo box."""
    loud = Gtk.CheckButton(label="Loud")
    loud.connect("toggled", lambda _button: report("loud", loud.get_active()))

    count = named("Count", Gtk.SpinButton.new_with_range(0, 10, 1))
    count.connect("value-changed", lambda _button: report("count", count.get_value_as_int()))

    colours = Gtk.ComboBoxText()
    for colour in ("Red", "Green", "Blue"):
        colours.append_text(colour)
    colours.set_active(0)
    colours.connect("changed", lambda _combo: report("colour", colours.get_active_text()))

    return row(loud, count, labelled("Colour", colours))


def level_slider():
    level = named("Level", Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1))
    level.connect("value-changed", lambda _scale: report("level", int(level.get_value())))
    return level


def tabs():
    notebook = Gtk.Notebook()
    notebook.append_page(Gtk.Label(label="Page one"), Gtk.Label(label="First"))
    notebook.append_page(Gtk.Label(label="Page two"), Gtk.Label(label="Second"))
    # Showing the pages switches to the first, which must not be reported.
    notebook.show_all()
    notebook.connect("switch-page", lambda _notebook, _page, index: report("tab", index))
    return notebook


def report_selected_rows(selection):
    _model, paths = selection.get_selected_rows()
    for path in paths:
        report("row", path[0])


def parts_table(row_count):
    """Returns a scrolling table whose row 7 holds "R7" and "7k"."""
    store = Gtk.ListStore(str, str)
    for index in range(row_count):
        store.append([f"R{index}", f"{index}k"])

    view = named("Parts", Gtk.TreeView(model=store))
    view.append_column(Gtk.TreeViewColumn("Part", Gtk.CellRendererText(), text=0))
    view.append_column(Gtk.TreeViewColumn("Value", Gtk.CellRendererText(), text=1))
    view.get_selection().connect("changed", report_selected_rows)
    return Gtk.ScrolledWindow(child=view, min_content_height=160, vexpand=True)


def expander():
    more = Gtk.Expander(label="More", child=Gtk.Label(label="Detail"))
    more.connect("notify::expanded", lambda *_: report("expanded", more.get_expanded()))
    return more


def awkward_buttons():
    """Returns the buttons that are hard to find or to press.

    Two share a name, "Ask" blocks in a dialog, "Vanish" destroys itself, and "Locked" is disabled.
    """
    return row(
        Gtk.Button(label="Twin"),
        Gtk.Button(label="Twin"),
        button("Ask", ask_question),
        button("Vanish", Gtk.Widget.destroy),
        Gtk.Button(label="Locked", sensitive=False),
    )


def main(title, table_rows="100"):
    content = column(
        menu_bar(),
        greeting_row(),
        options_row(),
        level_slider(),
        tabs(),
        parts_table(int(table_rows)),
        expander(),
        awkward_buttons(),
    )
    window = Gtk.Window(title=title, child=content)
    window.connect("destroy", Gtk.main_quit)
    window.show_all()
    Gtk.main()


main(*sys.argv[1:])

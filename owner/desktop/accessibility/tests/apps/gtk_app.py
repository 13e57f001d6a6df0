"""A GTK 3 window of common controls that prints a line for each effect."""

import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402


def say(*words):
    print(*words, flush=True)


def named(name, widget):
    widget.get_accessible().set_name(name)
    return widget


def button(label, on_click):
    widget = Gtk.Button(label=label)
    widget.connect("clicked", on_click)
    return widget


def row(*widgets):
    box = Gtk.Box(spacing=6)
    for widget in widgets:
        box.add(widget)
    return box


def labelled(text, widget):
    return row(Gtk.Label(label=text, mnemonic_widget=widget), widget)


def submenu(label, *items):
    menu = Gtk.Menu()
    for item in items:
        menu.append(item)
    return Gtk.MenuItem(label=label, submenu=menu)


def menu_bar():
    pdf = Gtk.MenuItem(label="PDF")
    pdf.connect("activate", lambda _: say("pdf"))
    bar = Gtk.MenuBar()
    confirm = Gtk.MenuItem(label="Confirm")
    confirm.connect("activate", lambda _: ask(bar))
    bar.append(submenu("File", submenu("Export", pdf), confirm))
    return bar


def colours():
    combo = Gtk.ComboBoxText()
    for colour in ("Red", "Green", "Blue"):
        combo.append_text(colour)
    combo.set_active(0)
    combo.connect("changed", lambda _: say("colour", combo.get_active_text()))
    return combo


def tabs():
    notebook = Gtk.Notebook()
    for title, content in (("First", "Page one"), ("Second", "Page two")):
        notebook.append_page(Gtk.Label(label=content), Gtk.Label(label=title))
    notebook.show_all()
    notebook.connect("switch-page", lambda _, _page, index: say("tab", index))
    return notebook


def parts(rows):
    def report(selection):
        for path in selection.get_selected_rows()[1]:
            say("row", path[0])

    store = Gtk.ListStore(str, str)
    for index in range(rows):
        store.append([f"R{index}", f"{index}k"])
    view = named("Parts", Gtk.TreeView(model=store))
    for column, title in enumerate(("Part", "Value")):
        view.append_column(Gtk.TreeViewColumn(title, Gtk.CellRendererText(), text=column))
    view.get_selection().connect("changed", report)
    return Gtk.ScrolledWindow(child=view, min_content_height=160, vexpand=True)


def ask(source):
    dialog = Gtk.Dialog(title="Question", transient_for=source.get_toplevel(), modal=True)
    dialog.add_button("Yes", Gtk.ResponseType.YES)
    if dialog.run() == Gtk.ResponseType.YES:
        say("yes")
    dialog.destroy()


def main(title, rows="100"):
    name = named("Name", Gtk.Entry())
    name.connect("changed", lambda _: say("name", name.get_text()))
    secret = named("Secret", Gtk.Entry(text="hunter2", visibility=False))
    loud = Gtk.CheckButton(label="Loud")
    loud.connect("toggled", lambda _: say("loud", loud.get_active()))
    count = named("Count", Gtk.SpinButton.new_with_range(0, 10, 1))
    count.connect("value-changed", lambda _: say("count", count.get_value_as_int()))
    level = named("Level", Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1))
    level.connect("value-changed", lambda _: say("level", int(level.get_value())))
    more = Gtk.Expander(label="More", child=Gtk.Label(label="Detail"))
    more.connect("notify::expanded", lambda *_: say("expanded", more.get_expanded()))

    column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=6)
    for widget in (
        menu_bar(),
        row(name, secret, button("Greet", lambda _: say("greet", name.get_text()))),
        row(loud, count, labelled("Colour", colours())),
        level,
        tabs(),
        parts(int(rows)),
        more,
        row(
            Gtk.Button(label="Twin"),
            Gtk.Button(label="Twin"),
            button("Ask", ask),
            button("Vanish", Gtk.Widget.destroy),
            Gtk.Button(label="Locked", sensitive=False),
        ),
    ):
        column.add(widget)
    window = Gtk.Window(title=title, child=column)
    window.connect("destroy", Gtk.main_quit)
    window.show_all()
    Gtk.main()


main(*sys.argv[1:])

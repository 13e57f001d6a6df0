"""A Qt 5 window of common controls, which prints a line for each effect that they have.

Usage: qt_app.py TITLE [TABLE_ROWS]

gtk_app.py has the same controls and prints the same lines, so one test can drive either.
"""

import sys

from PyQt5 import QtWidgets
from PyQt5.QtCore import QAbstractTableModel, Qt


def report(*words):
    """Prints a line for the test to read."""
    print(*words, flush=True)


def named(name, widget):
    """Gives a widget that has no label the name by which tests find it."""
    widget.setAccessibleName(name)
    return widget


def button(label, on_click):
    """Returns a button that calls on_click with itself."""
    widget = QtWidgets.QPushButton(label)
    widget.clicked.connect(lambda: on_click(widget))
    return widget


def box(layout, widgets):
    container = QtWidgets.QWidget()
    container.setLayout(layout)
    layout.setContentsMargins(2, 2, 2, 2)
    for widget in widgets:
        layout.addWidget(widget)
    return container


def row(*widgets):
    return box(QtWidgets.QHBoxLayout(), widgets)


def column(*widgets):
    return box(QtWidgets.QVBoxLayout(), widgets)


def labelled(text, widget):
    """Puts a label beside a widget, and tells accessibility that the two belong together."""
    label = QtWidgets.QLabel(text)
    label.setBuddy(widget)
    return row(label, widget)


def ask_question(source):
    """Runs a modal dialog over the window that holds `source`, and returns when it closes."""
    dialog = QtWidgets.QDialog(source.window(), windowTitle="Question")
    layout = QtWidgets.QVBoxLayout(dialog)
    layout.addWidget(button("Yes", lambda _button: dialog.accept()))
    is_accepted = dialog.exec()
    if is_accepted:
        report("yes")
    dialog.deleteLater()


def add_menus(window):
    """Adds the items File > Export > PDF and File > Confirm."""
    file_menu = window.menuBar().addMenu("File")
    export_menu = file_menu.addMenu("Export")
    export_menu.addAction("PDF", lambda: report("pdf"))
    file_menu.addAction("Confirm", lambda: ask_question(window))


def greeting_row():
    """Returns a text field, a password field, and a button that prints the text."""
    name = named("Name", QtWidgets.QLineEdit())
    name.textChanged.connect(lambda text: report("name", text))
    secret = named("Secret", QtWidgets.QLineEdit("hunter2"))
    secret.setEchoMode(secret.Password)
    greet = button("Greet", lambda _button: report("greet", name.text()))
    return row(name, secret, greet)


def options_row():
    """Returns a check box, a spin box and a combo box."""
    loud = QtWidgets.QCheckBox("Loud")
    loud.toggled.connect(lambda checked: report("loud", checked))

    count = named("Count", QtWidgets.QSpinBox(maximum=10))
    count.valueChanged.connect(lambda value: report("count", value))

    colours = QtWidgets.QComboBox()
    colours.addItems(["Red", "Green", "Blue"])
    colours.currentTextChanged.connect(lambda text: report("colour", text))

    return row(loud, count, labelled("Colour", colours))


def level_slider():
    level = named("Level", QtWidgets.QSlider(Qt.Horizontal, maximum=100))
    level.valueChanged.connect(lambda value: report("level", value))
    return level


def tabs():
    widget = QtWidgets.QTabWidget()
    widget.addTab(QtWidgets.QLabel("Page one"), "First")
    widget.addTab(QtWidgets.QLabel("Page two"), "Second")
    widget.currentChanged.connect(lambda index: report("tab", index))
    return widget


class PartsModel(QAbstractTableModel):
    """A table whose row 7 holds "R7" and "7k". It stores nothing, so it can have a million rows."""

    HEADERS = ("Part", "Value")

    def __init__(self, row_count, parent):
        super().__init__(parent)
        self.row_count = row_count

    def rowCount(self, _parent):
        return self.row_count

    def columnCount(self, _parent):
        return len(self.HEADERS)

    def data(self, index, role):
        if role != Qt.DisplayRole:
            return None
        cells = (f"R{index.row()}", f"{index.row()}k")
        return cells[index.column()]

    def headerData(self, section, orientation, role):
        if role != Qt.DisplayRole or orientation != Qt.Horizontal:
            return None
        return self.HEADERS[section]


def report_selected_rows(view):
    for index in view.selectionModel().selectedRows():
        report("row", index.row())


def parts_table(row_count):
    view = named("Parts", QtWidgets.QTableView())
    view.setModel(PartsModel(row_count, view))
    view.setSelectionBehavior(view.SelectRows)
    view.setSelectionMode(view.SingleSelection)
    view.selectionModel().selectionChanged.connect(lambda: report_selected_rows(view))
    return view


def expander():
    """Returns a tree with one item that expands, since Qt has no expander widget."""
    tree = QtWidgets.QTreeWidget(headerHidden=True, maximumHeight=60)
    more = QtWidgets.QTreeWidgetItem(tree, ["More"])
    QtWidgets.QTreeWidgetItem(more, ["Detail"])
    tree.itemExpanded.connect(lambda: report("expanded", True))
    tree.itemCollapsed.connect(lambda: report("expanded", False))
    return tree


def awkward_buttons():
    """Returns the buttons that are hard to find or to press.

    Two share a name, "Ask" blocks in a dialog, "Vanish" destroys itself, and "Locked" is disabled.
    """
    return row(
        QtWidgets.QPushButton("Twin"),
        QtWidgets.QPushButton("Twin"),
        button("Ask", ask_question),
        button("Vanish", QtWidgets.QWidget.deleteLater),
        QtWidgets.QPushButton("Locked", enabled=False),
    )


def main(title, table_rows="100"):
    application = QtWidgets.QApplication(sys.argv[:1])
    window = QtWidgets.QMainWindow(windowTitle=title)
    add_menus(window)
    content = column(
        greeting_row(),
        options_row(),
        level_slider(),
        tabs(),
        parts_table(int(table_rows)),
        expander(),
        awkward_buttons(),
    )
    window.setCentralWidget(content)
    window.show()
    application.exec()


main(*sys.argv[1:])

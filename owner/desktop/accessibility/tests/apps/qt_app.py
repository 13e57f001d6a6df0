"""A Qt 5 window of common controls that prints a line for each effect."""

import sys

from PyQt5 import QtWidgets
from PyQt5.QtCore import QAbstractTableModel, Qt


def say(*words):
    print(*words, flush=True)


def named(name, widget):
    widget.setAccessibleName(name)
    return widget


def button(label, on_click):
    widget = QtWidgets.QPushButton(label)
    widget.clicked.connect(lambda: on_click(widget))
    return widget


def box(layout, *widgets):
    container = QtWidgets.QWidget()
    container.setLayout(layout)
    layout.setContentsMargins(2, 2, 2, 2)
    for widget in widgets:
        layout.addWidget(widget)
    return container


def row(*widgets):
    return box(QtWidgets.QHBoxLayout(), *widgets)


def labelled(text, widget):
    label = QtWidgets.QLabel(text)
    label.setBuddy(widget)
    return row(label, widget)


def colours():
    combo = QtWidgets.QComboBox()
    combo.addItems(["Red", "Green", "Blue"])
    combo.currentTextChanged.connect(lambda text: say("colour", text))
    return combo


def tabs():
    widget = QtWidgets.QTabWidget()
    for title, content in (("First", "Page one"), ("Second", "Page two")):
        widget.addTab(QtWidgets.QLabel(content), title)
    widget.currentChanged.connect(lambda index: say("tab", index))
    return widget


class Parts(QAbstractTableModel):
    def __init__(self, rows, parent):
        super().__init__(parent)
        self.rows = rows

    def rowCount(self, _parent):
        return self.rows

    def columnCount(self, _parent):
        return 2

    def data(self, index, role):
        cells = (f"R{index.row()}", f"{index.row()}k")
        return cells[index.column()] if role == Qt.DisplayRole else None

    def headerData(self, section, orientation, role):
        is_title = (orientation, role) == (Qt.Horizontal, Qt.DisplayRole)
        return ("Part", "Value")[section] if is_title else None


def parts(rows):
    def report():
        for index in view.selectionModel().selectedRows():
            say("row", index.row())

    view = named("Parts", QtWidgets.QTableView())
    view.setModel(Parts(rows, view))
    view.setSelectionBehavior(view.SelectRows)
    view.setSelectionMode(view.SingleSelection)
    view.selectionModel().selectionChanged.connect(report)
    return view


def more():
    tree = QtWidgets.QTreeWidget(headerHidden=True, maximumHeight=60)
    QtWidgets.QTreeWidgetItem(QtWidgets.QTreeWidgetItem(tree, ["More"]), ["Detail"])
    tree.itemExpanded.connect(lambda: say("expanded", True))
    tree.itemCollapsed.connect(lambda: say("expanded", False))
    return tree


def ask(source):
    dialog = QtWidgets.QDialog(source.window(), windowTitle="Question")
    QtWidgets.QVBoxLayout(dialog).addWidget(button("Yes", lambda _: dialog.accept()))
    if dialog.exec():
        say("yes")
    dialog.deleteLater()


def main(title, rows="100"):
    application = QtWidgets.QApplication(sys.argv[:1])
    name = named("Name", QtWidgets.QLineEdit())
    name.textChanged.connect(lambda text: say("name", text))
    secret = named("Secret", QtWidgets.QLineEdit("hunter2"))
    secret.setEchoMode(secret.Password)
    loud = QtWidgets.QCheckBox("Loud")
    loud.toggled.connect(lambda checked: say("loud", checked))
    count = named("Count", QtWidgets.QSpinBox(maximum=10))
    count.valueChanged.connect(lambda value: say("count", value))
    level = named("Level", QtWidgets.QSlider(Qt.Horizontal, maximum=100))
    level.valueChanged.connect(lambda value: say("level", value))

    window = QtWidgets.QMainWindow(windowTitle=title)
    file_menu = window.menuBar().addMenu("File")
    file_menu.addMenu("Export").addAction("PDF", lambda: say("pdf"))
    file_menu.addAction("Confirm", lambda: ask(window))
    column = box(
        QtWidgets.QVBoxLayout(),
        row(name, secret, button("Greet", lambda _: say("greet", name.text()))),
        row(loud, count, labelled("Colour", colours())),
        level,
        tabs(),
        parts(int(rows)),
        more(),
        row(
            QtWidgets.QPushButton("Twin"),
            QtWidgets.QPushButton("Twin"),
            button("Ask", ask),
            button("Vanish", QtWidgets.QWidget.deleteLater),
            QtWidgets.QPushButton("Locked", enabled=False),
        ),
    )
    window.setCentralWidget(column)
    window.show()
    application.exec()


main(*sys.argv[1:])

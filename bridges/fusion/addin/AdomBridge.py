"""Adom Bridge's add-in for Fusion. The bridge installs this file, and replaces it when it changes.

Fusion's API may be used only on its main thread. So a small HTTP server takes the bridge's requests on
threads of its own, puts each in a queue, and fires an event that makes the main thread run what is queued.

The file has three parts: the operations, the queue, and the server with the add-in's entry points.
`src/addin/operations.rs` is the bridge's side of the operations. An operation's parameters have the names
that the bridge sends: `index` and `name` pick an open document, `project` and `file` are Autodesk's ids,
and a `path` that is a list holds the names of cloud folders, from the project's top down.
"""

import hmac
import json
import os
import secrets
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import adsk.core  # type: ignore[import-not-found]
import adsk.fusion  # type: ignore[import-not-found]

Json = dict[str, Any]

EVENT_NAME = "AdomBridgeOperation"
OPERATIONS: dict[str, Callable[..., Any]] = {}

app: Any = adsk.core.Application.get()


def operation(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets the bridge call a function by its name."""
    OPERATIONS[function.__name__] = function
    return function


def operation_called(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Lets the bridge call a function by `name`, in place of the function's own name."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        OPERATIONS[name] = function
        return function

    return register


def require(result: Any, action: str) -> Any:
    """Returns the result of an API call, or raises on None or False, which is how most calls fail."""
    if result is None or result is False:
        raise RuntimeError(f"Fusion could not {action}")
    return result


def find_document(index: int, name: str) -> Any:
    """Returns the document in a tab. The name guards against tabs that have moved since they were read."""
    document = app.documents.item(index)
    require(document is not None and document.name == name, f"find {name}, whose tab has moved")
    return document


def find_design(document: Any) -> Any:
    product = document.products.itemByProductType("DesignProductType")
    return require(adsk.fusion.Design.cast(product), "find a 3D design in the document")


def find_project(project_id: str) -> Any:
    for data_project in app.data.dataProjects.asArray():
        if data_project.id == project_id:
            return data_project
    raise RuntimeError("Fusion could not find the project")


def find_folder(project_id: str, path: list[str]) -> Any:
    folder = find_project(project_id).rootFolder
    for name in path:
        folder = require(folder.dataFolders.itemByName(name), f"find the folder {name}")
    return folder


def find_file(file_id: str) -> Any:
    return require(app.data.findFileById(file_id), "find the file")


def name_and_id(item: Any) -> Json:
    return {"name": item.name, "id": item.id}


def describe_file(data_file: Any) -> Json:
    return {
        "name": data_file.name,
        "id": data_file.id,
        "versionNumber": data_file.versionNumber,
        "fileExtension": data_file.fileExtension,
        "dateModified": getattr(data_file, "dateModified", None),
    }


def describe_document(index: int, document: Any) -> Json:
    products = document.products
    return {
        "index": index,
        "name": document.name,
        "isActive": document.isActive,
        "isModified": document.isModified,
        "isSaved": document.isSaved,
        "products": [products.item(position).objectType for position in range(products.count)],
    }


@operation
def state() -> Json:
    """Returns the open documents and the active workspace. With no document there is no workspace."""
    documents = [app.documents.item(index) for index in range(app.documents.count)]
    workspace = app.userInterface.activeWorkspace if documents else None
    return {
        "version": app.version,
        "startupComplete": app.isStartupComplete,
        "offline": app.isOffLine,
        "workspace": name_and_id(workspace) if workspace else {"name": "", "id": ""},
        "documents": [describe_document(index, document) for index, document in enumerate(documents)],
    }


@operation_called("text")
def run_text_command(command: str) -> str:
    """Runs one of Fusion's text commands, and returns what it prints."""
    return str(app.executeTextCommand(command))


@operation_called("missing")
def find_missing_api(names: list[str]) -> list[str]:
    """Returns those of the names, such as core.Viewport.goHome, that this Fusion's API lacks."""
    return [name for name in names if not api_has(name)]


def api_has(name: str) -> bool:
    module_name, class_name, member_name = name.split(".")
    api_class = getattr(getattr(adsk, module_name), class_name, None)
    return hasattr(api_class, member_name)


@operation
def activate(index: int, name: str) -> None:
    document = find_document(index, name)
    require(document.activate(), "activate the document")


@operation
def save(index: int, name: str, description: str) -> None:
    document = find_document(index, name)
    require(document.save(description), "save the document")


@operation
def save_as(index: int, name: str, new_name: str, project: str, path: list[str], description: str) -> None:
    folder = find_folder(project, path)
    document = find_document(index, name)
    no_tag = ""
    require(document.saveAs(new_name, folder, description, no_tag), "save the document")


@operation
def discard(index: int, name: str, may_be_modified: bool) -> None:
    """Closes a document without saving it."""
    document = find_document(index, name)
    require(may_be_modified or not document.isModified, "close the document, which has just been changed")
    save_changes = False
    require(document.close(save_changes), "close the document")


@operation
def cloud_file(index: int, name: str) -> Json:
    """Describes the cloud file of an open document."""
    data_file = require(find_document(index, name).dataFile, "find the document's cloud file")
    location = {"project": data_file.parentProject.name, "folder": data_file.parentFolder.name}
    return {**describe_file(data_file), **location}


@operation
def import_solid(kind: str, path: str) -> None:
    """Imports a solid model as a new document. `kind` is the API's name for its format."""
    create_options = getattr(app.importManager, f"create{kind}ImportOptions")
    require(app.importManager.importToNewDocument(create_options(path)), "import the file")


@operation
def import_mesh(path: str) -> None:
    """Imports a mesh as a new document, in millimetres."""
    document = app.documents.add(adsk.core.DocumentTypes.FusionDesignDocumentType)
    design = find_design(require(document, "make a document"))
    design.designType = adsk.fusion.DesignTypes.DirectDesignType

    bodies = design.rootComponent.meshBodies.add(path, adsk.fusion.MeshUnits.MillimeterMeshUnit)
    require(bodies, "import the mesh")


@operation
def export(kind: str, path: str, refinement: str | None) -> None:
    """Exports the active design. `kind` is the API's name for the format. Only a mesh has a refinement."""
    design = find_design(app.activeDocument)
    create_options = getattr(design.exportManager, f"create{kind}ExportOptions")
    if refinement is None:
        options = create_options(path, design.rootComponent)
    else:
        # The mesh formats take their arguments the other way round.
        options = create_options(design.rootComponent, path)
        options.meshRefinement = getattr(adsk.fusion.MeshRefinementSettings, f"MeshRefinement{refinement}")
    require(design.exportManager.execute(options), "export the design")


@operation_called("view")
def fit_view(orientation: str | None) -> None:
    """Turns the view to a side, if one is given, and zooms it to fit."""
    viewport = app.activeViewport
    if orientation == "Home":
        animate = False
        viewport.goHome(animate)
    elif orientation is not None:
        camera = viewport.camera
        camera.viewOrientation = getattr(adsk.core.ViewOrientations, f"{orientation}ViewOrientation")
        camera.isSmoothTransition = False
        viewport.camera = camera
    viewport.fit()
    viewport.refresh()


@operation
def capture(path: str, width: int, height: int) -> None:
    require(app.activeViewport.saveAsImageFile(path, width, height), "draw the view")


@operation
def projects() -> Json:
    listed = [name_and_id(data_project) for data_project in app.data.dataProjects.asArray()]
    return {"hub": app.data.activeHub.name, "projects": listed}


@operation
def active_project() -> Json:
    return name_and_id(require(app.data.activeProject, "tell the active project"))


@operation
def list_folder(project: str, path: list[str], with_files: bool, seconds: float) -> Json:
    """Lists a cloud folder. A file that fails, or that is not reached within `seconds`, counts as unread."""
    deadline = time.monotonic() + seconds
    folder = find_folder(project, path)
    subfolders = [name_and_id(subfolder) for subfolder in folder.dataFolders.asArray()]
    all_files = folder.dataFiles.asArray() if with_files else []

    files = []
    unread = 0
    for data_file in all_files:
        if time.monotonic() >= deadline:
            unread += 1
            continue
        try:
            files.append(describe_file(data_file))
        except RuntimeError:
            unread += 1

    timed_out = unread > 0 and time.monotonic() >= deadline
    return {"folders": subfolders, "files": files, "unread": unread, "timedOut": timed_out}


@operation
def add_folder(project: str, path: list[str], name: str) -> str:
    """Makes a cloud folder, and returns its id."""
    parent = find_folder(project, path)
    folder = require(parent.dataFolders.add(name), "make the folder")
    return str(folder.id)


@operation
def open_file(file: str) -> None:
    visible = True
    require(app.documents.open(find_file(file), visible), "open the file")


@operation
def delete_file(file: str) -> None:
    require(find_file(file).deleteMe(), "delete the file, which may be open or used by another")


class Job:
    """One request for an operation."""

    def __init__(self, operation_name: str, arguments: Json) -> None:
        self.operation_name = operation_name
        self.arguments = arguments
        self.started_at: float | None = None
        self.outcome: Json | None = None

    def run(self) -> Json:
        try:
            return {"done": OPERATIONS[self.operation_name](**self.arguments)}
        except Exception as error:
            return {"failed": f"{type(error).__name__}: {error}"}


class JobQueue:
    """Hands jobs from the server's threads to the main thread, which runs them one at a time."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.waiting: list[Job] = []
        self.running: Job | None = None

    def status(self) -> Json:
        """Says which operation is running, and for how long it has been."""
        job = self.running
        if job is None or job.started_at is None:
            return {"running": None}
        return {"running": {"operation": job.operation_name, "seconds": time.monotonic() - job.started_at}}

    def submit(self, job: Job, start_within: float) -> Json:
        """Queues a job and waits for it. A job that waits over `start_within` seconds is withdrawn."""
        with self.changed:
            self.waiting.append(job)
        app.fireCustomEvent(EVENT_NAME, "")

        with self.changed:
            has_started = self.changed.wait_for(lambda: job.started_at is not None, start_within)
            if not has_started:
                self.waiting.remove(job)
                return {"withdrawn": self.status()}
            self.changed.wait_for(lambda: job.outcome is not None)
        return job.outcome or {}

    def run_waiting_jobs(self) -> None:
        """Runs jobs until none is waiting. Only the main thread may call this."""
        while True:
            job = self.start_next()
            if job is None:
                return
            outcome = job.run()
            with self.changed:
                job.outcome = outcome
                self.running = None
                self.changed.notify_all()

    def start_next(self) -> Job | None:
        with self.changed:
            # A dialog's own event loop can bring the main thread here in the middle of a job.
            if self.running is not None or not self.waiting:
                return None
            job = self.waiting.pop(0)
            job.started_at = time.monotonic()
            self.running = job
            self.changed.notify_all()
            return job


queue = JobQueue()
token = secrets.token_hex(32)


class RequestHandler(BaseHTTPRequestHandler):
    """Answers the bridge: /status at once, and any other path when the operation in its body has ended."""

    def do_POST(self) -> None:
        authorization = self.headers.get("Authorization", "")
        if not hmac.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            self.send_error(401, "This add-in answers only Adom Bridge.")
            return

        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/status":
            self.send_json(queue.status())
            return
        job = Job(request["operation"], request.get("arguments", {}))
        self.send_json(queue.submit(job, request["startWithin"]))

    def send_json(self, reply: Json) -> None:
        body = json.dumps(reply, default=str).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing. Printing is a call into Fusion, which only the main thread may make."""


class Server(ThreadingHTTPServer):
    def handle_error(self, request: Any, client_address: Any) -> None:
        """Prints nothing, for the same reason as RequestHandler.log_message."""


class EventHandler(adsk.core.CustomEventHandler):  # type: ignore[misc]
    """Receives the event that JobQueue.submit fires. Fusion calls this on its main thread."""

    def notify(self, args: Any) -> None:
        queue.run_waiting_jobs()


event_handler = EventHandler()
server: Server | None = None


def announce(port: int) -> None:
    """Tells the bridge how to reach this add-in, through a file that only the owner can read."""
    # The bridge writes link.json when it installs this file. Its "announce" is the path to write
    # to, and its "build" is a hash of this file, by which the bridge recognizes an outdated add-in.
    config = json.loads(Path(__file__).with_name("link.json").read_text(encoding="utf-8"))
    announcement = {"port": port, "pid": os.getpid(), "token": token, "build": config["build"]}

    # The file is renamed into place, so that the bridge never reads half of it.
    announcement_path = config["announce"]
    draft_path = announcement_path + ".new"
    descriptor = os.open(draft_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding="utf-8") as draft:
        json.dump(announcement, draft)
    os.replace(draft_path, announcement_path)


def run(context: Any) -> None:
    """Starts the add-in. Fusion calls this when it loads it."""
    global server
    event = app.registerCustomEvent(EVENT_NAME)
    if event is None:
        # A copy in another of Fusion's add-in folders is running already.
        return
    event.add(event_handler)

    any_free_port = 0
    server = Server(("127.0.0.1", any_free_port), RequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    announce(server.server_port)


def stop(context: Any) -> None:
    """Stops the add-in. Fusion calls this when the owner stops it, and when Fusion closes."""
    global server
    if server is None:
        return
    server.shutdown()
    server.server_close()
    server = None
    app.unregisterCustomEvent(EVENT_NAME)

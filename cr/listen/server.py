"""The web application.

A listener is known by the secret in their address, and reaches only their open page: the first one not yet sent.
Audio is addressed by its place on that page, so no id, version or file name leaves the server.
"""

import logging
import socket
from collections.abc import Callable
from pathlib import Path

import flask
import waitress
from werkzeug.wrappers import Response

from cr.errors import CrError
from cr.listen.design import MUSHRA, Design, stimulus_path
from cr.listen.duration import estimate_minutes, sentence_seconds
from cr.listen.joining import Reception
from cr.listen.store import Entry, Item, Listener, Store

log = logging.getLogger(__name__)

MAX_TEXT = 2000
MAX_PLAYS = 10**6
MAX_TIME = 2**53  # JavaScript's largest exact integer
MAX_REQUEST_BYTES = 2**16
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(folder: Path) -> flask.Flask:
    design, store = Design.load(folder), Store(folder)
    store.listeners()  # a missing or damaged database stops the server now, not at the first answer
    minutes = estimate_minutes(design, sentence_seconds(folder, design))  # so does missing audio
    reception = Reception(folder, design, store)
    app = flask.Flask(__name__)
    app.jinja_env.globals.update(design=design, minutes=minutes, max_text=MAX_TEXT)
    app.add_url_rule("/", "welcome", reception.welcome)
    app.add_url_rule("/", "join", reception.join, methods=["POST"])

    def identify(token: str) -> Listener:
        return store.find(token) or flask.abort(404)

    def require_open(token: str, page: int) -> list[Item]:
        items = store.open_page(identify(token).number)
        if not items or items[0].page != page:
            flask.abort(409)
        return items

    @app.get("/l/<token>/")
    def show(token: str) -> str:
        listener = identify(token)
        reception.remember(listener)
        items = store.open_page(listener.number)
        if not items:
            return flask.render_template("done.html", listener=listener)
        page = items[0]
        done, total = store.progress(listener.number, page.task)
        return flask.render_template(
            f"{page.task}.html",
            listener=listener,
            page=page.page,
            practice=page.practice,
            part=design.tasks.index(page.task) + 1,
            done=done,
            total=total,
            state=_state(items),
        )

    @app.get("/l/<token>/<int:page>/<slot>.wav")
    def audio(token: str, page: int, slot: str) -> Response:
        items = require_open(token, page)
        offered: dict[str, int | str] = {str(item.slot): item.version for item in items}
        if items[0].task == MUSHRA:
            offered |= {label: label for label in design.references}
        if slot not in offered:
            flask.abort(404)
        path = stimulus_path(folder, items[0].sentence, offered[slot])
        try:  # not send_file, whose headers give the file's name, age and tag
            return Response(path.read_bytes(), mimetype="audio/wav")
        except OSError as error:
            log.error("%s: %s", path, error.strerror)
            return _trouble("Some audio for this page is missing on the server.")

    @app.route("/l/<token>/<int:page>", methods=["PUT", "POST"])
    def save(token: str, page: int) -> Response:
        """PUT keeps a page's answers so far, and POST sends the page. Both reply with the answers as now stored."""
        items = require_open(token, page)
        state, send = flask.request.get_json(), flask.request.method == "POST"
        if not isinstance(state, list) or len(state) != len(items):
            flask.abort(400, f"Expected a list of {len(items)} answers.")
        items = store.save(items[0].listener, page, [_parse_entry(entry, items[0].task) for entry in state], send)
        if send and not items[0].sent:
            flask.abort(400, "Everything on the page must be played and answered.")
        return flask.jsonify(_state(items))

    @app.errorhandler(CrError)
    def cannot_store(error: CrError) -> Response:
        log.error("%s", error)
        return _trouble("The server cannot store answers.")

    @app.errorhandler(404)
    def unknown(_: Exception) -> tuple[str, int]:
        return flask.render_template("unknown.html"), 404

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    return app


def serve(folder: Path, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the address once it accepts connections; port 0 takes a free one."""
    app = create_app(folder)
    ipv6 = ":" in host
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except OSError as error:
        raise CrError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    announce(f"http://{f'[{host}]' if ipv6 else host}:{listening.getsockname()[1]}/")
    logging.getLogger("waitress").setLevel(logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page asks for all its audio at once
    waitress.serve(app, sockets=[listening], threads=8, connection_limit=500, max_request_body_size=MAX_REQUEST_BYTES)


def _trouble(message: str) -> Response:
    """A fault of the server's. An open page shows plain text such as this to the listener, and tries again."""
    return Response(f"{message} Please tell the person who runs the test.", 503, mimetype="text/plain")


def _state(items: list[Item]) -> list[dict[str, object]]:
    return [item.entry._asdict() for item in items]


def _parse_entry(entry: object, task: str) -> Entry:
    match entry:
        case {"answer": answer, "plays": int(plays), "changed": int(changed)} if (
            0 <= plays <= MAX_PLAYS and 0 <= changed <= MAX_TIME
        ):
            if answer is None or (task == MUSHRA and type(answer) is int and 0 <= answer <= 100):
                return Entry(answer, plays, changed)
            if task != MUSHRA and isinstance(answer, str) and len(answer) <= MAX_TEXT:
                text = answer.encode(errors="replace").decode()  # JSON allows lone surrogates
                return Entry(text.strip() or None, plays, changed)
    flask.abort(400, f"An answer is a rating from 0 to 100, or up to {MAX_TEXT} characters of text.")

"""The web application.

A listener is known by the secret in their address, and reaches only their open page: the first one not yet sent.
Audio is addressed by its place on that page, so no id, version or file name leaves the server.
"""

import hashlib
import logging
import socket
from collections.abc import Callable
from pathlib import Path

import flask
import waitress
from werkzeug.wrappers import Response

from cr.errors import CrError
from cr.listen.design import MUSHRA, Design, stimulus_path
from cr.listen.store import Answer, Item, Listener, Store

MAX_TEXT = 2000
MAX_NAME = 80
MAX_PLAYS = 10**6
MAX_REQUEST_BYTES = 2**16
COOKIE_SECONDS = 90 * 24 * 3600
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(folder: Path) -> flask.Flask:
    design, store = Design.load(folder), Store(folder)
    store.listeners()  # a missing or damaged database stops the server now, not at the first answer
    cookie = "listener-" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:8]  # tests on one host share cookies
    app = flask.Flask(__name__)
    app.jinja_env.globals.update(design=design, max_text=MAX_TEXT, max_name=MAX_NAME)

    def identify(token: str) -> Listener:
        return store.find(token) or flask.abort(404)

    def require_open(token: str, page: int) -> list[Item]:
        items = _open_page(store.items(identify(token).number))
        if not items or items[0].page != page:
            flask.abort(409)
        return items

    @app.get("/")
    def welcome() -> str:
        return flask.render_template("welcome.html", returning=store.find(flask.request.cookies.get(cookie, "")))

    @app.post("/")
    def join() -> Response:
        listener = store.join(flask.request.form.get("name", "").strip()[:MAX_NAME], design.pages)
        response = flask.redirect(flask.url_for("show", token=listener.token), 303)
        response.set_cookie(cookie, listener.token, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    @app.get("/l/<token>/")
    def show(token: str) -> str:
        listener = identify(token)
        everything = store.items(listener.number)
        items = _open_page(everything)
        if not items:
            return flask.render_template("done.html", listener=listener)
        page = items[0]
        scored = [item for item in everything if item.task == page.task and item.slot == 0 and not item.practice]
        return flask.render_template(
            f"{page.task}.html",
            page=page.page,
            practice=page.practice,
            part=design.tasks.index(page.task) + 1,
            done=sum(item.sent is not None for item in scored),
            total=len(scored),
            state=[{"answer": item.answer, "plays": item.plays} for item in items],
        )

    @app.get("/l/<token>/<int:page>/<slot>.wav")
    def audio(token: str, page: int, slot: str) -> Response:
        items = require_open(token, page)
        offered: dict[str, int | str] = {str(item.slot): item.version for item in items}
        if items[0].task == MUSHRA:
            offered |= {label: label for label in design.references}
        if slot not in offered:
            flask.abort(404)
        # Not send_file, whose headers give the file's name, age and tag.
        return Response(stimulus_path(folder, items[0].sentence, offered[slot]).read_bytes(), mimetype="audio/wav")

    @app.route("/l/<token>/<int:page>", methods=["PUT", "POST"])
    def save(token: str, page: int) -> Response:
        """PUT keeps a page's answers so far; POST sends the page."""
        items = require_open(token, page)
        state, send = flask.request.get_json(), flask.request.method == "POST"
        if not isinstance(state, list) or len(state) != len(items):
            flask.abort(400, f"Expected a list of {len(items)} answers.")
        answers = [_parse_answer(entry, items[0].task) for entry in state]
        if send and any(answer is None or not plays for answer, plays in answers):
            flask.abort(400, "Everything on the page must be played and answered.")
        store.save(items[0].listener, page, answers, send)
        return Response(status=204)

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


def _open_page(items: list[Item]) -> list[Item]:
    """The items of the first page not yet sent; none once the listener has finished."""
    unsent = [item for item in items if item.sent is None]
    return [item for item in unsent if item.page == unsent[0].page]


def _parse_answer(entry: object, task: str) -> tuple[Answer, int]:
    match entry:
        case {"answer": answer, "plays": int(plays)} if 0 <= plays <= MAX_PLAYS:
            if answer is None or (task == MUSHRA and type(answer) is int and 0 <= answer <= 100):
                return answer, plays
            if task != MUSHRA and isinstance(answer, str) and len(answer) <= MAX_TEXT:
                return answer.encode(errors="replace").decode().strip() or None, plays  # JSON allows lone surrogates
    flask.abort(400, f"An answer is a rating from 0 to 100, or up to {MAX_TEXT} characters of text.")

// One page's answers, and their way to the server.

const RETRY_MS = 1000;

export const form = document.getElementById("trial");
/** One {answer, plays} per stimulus on the page. */
export const state = JSON.parse(form.dataset.state);

const button = document.getElementById("send");
const hint = document.getElementById("hint");
const trouble = document.getElementById("trouble");
let unsaved = false;
let saving = false;
let sending = false;

/** Fetch the body at `path` under this page's address, trying until the server gives it. */
export async function request(path, options) {
  for (;;) {
    try {
      const response = await fetch(form.dataset.page + path, options);
      const body = await response.arrayBuffer();
      trouble.hidden = response.status < 500;
      if (response.ok) return body;
      if (trouble.hidden) {
        location.reload(); // the server knows better, as when this page was already sent from another tab
        return new Promise(() => {});
      }
    } catch {
      trouble.hidden = false;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function upload(method) {
  const headers = { "Content-Type": "application/json" };
  return request("", { method, headers, body: JSON.stringify(state), keepalive: true });
}

/** Save the answers so far. One request runs at a time, so an older state never lands on a newer one. */
export async function save() {
  unsaved = true;
  if (saving) return;
  saving = true;
  while (unsaved && !sending) {
    unsaved = false;
    await upload("PUT");
  }
  saving = false;
}

/** Say what the listener has yet to do. With nothing left, the page can be sent. */
export function remaining(message) {
  hint.textContent = message;
  button.disabled = Boolean(message);
}

export async function send() {
  if (button.disabled || sending) return;
  sending = form.inert = true;
  await upload("POST");
  history.scrollRestoration = "manual"; // the next page starts at its top
  location.reload();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});

addEventListener("beforeunload", (event) => {
  if (!trouble.hidden && (saving || sending)) event.preventDefault();
});

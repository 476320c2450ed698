// The server renders every page. This sends forms, follows progress, and puts answers in place.

const POLL_MS = 400;
const UNREACHABLE = "tumorlab does not answer. If its window was closed, start it again.";
let latest = 0;

async function fetchPage(url, body) {
  const method = body ? "POST" : "GET";
  const response = await fetch(url, { method, body, headers: { accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.querySelector("[role=alert]").textContent);
  return { page, url: response.url };
}

function show({ page, url }) {
  const isSame = url === location.href && page.title === document.title;
  const focused = document.activeElement.id;
  const opened = [...document.querySelectorAll("details[id][open]")].map(({ id }) => id);
  if (url !== location.href) history.pushState(null, "", url);
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  if (isSame) opened.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
  else scrollTo(0, 0);
  const heading = document.querySelector("h1");
  ((isSame && document.getElementById(focused)) || heading).focus({ preventScroll: true });
  settle();
}

function settle() {
  const sheet = document.getElementById("sheet");
  const outcome = sheet?.querySelector(".outcome");
  if (outcome) sheet.scrollLeft = outcome.offsetLeft + outcome.offsetWidth - sheet.clientWidth;
  for (const frame of document.querySelectorAll("iframe")) {
    const fit = () => {
      const content = frame.contentDocument.documentElement;
      new ResizeObserver(() => (frame.style.height = `${content.offsetHeight + 4}px`)).observe(content);
    };
    frame.addEventListener("load", fit);
    if (frame.contentDocument?.documentElement) fit();
  }
  const progress = document.getElementById("progress");
  if (progress) follow(progress);
}

async function follow(progress) {
  while (progress.isConnected) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const isCurrent = () => progress.isConnected && !document.querySelector("[aria-busy]");
    try {
      const fresh = await fetchPage(location.href);
      const bars = fresh.page.getElementById("progress");
      if (!isCurrent()) continue;
      if (!bars) show(fresh);
      else if (bars.innerHTML !== progress.innerHTML) progress.replaceChildren(...bars.childNodes);
    } catch (error) {
      if (isCurrent()) say(progress, "alert", explain(error));
    }
  }
}

function explain(error) {
  return error instanceof TypeError ? UNREACHABLE : error.message;
}

function say(place, role, text) {
  let line = place.querySelector(`:scope > .said[role=${role}]`);
  if (!line) {
    line = place.appendChild(document.createElement("p"));
    line.className = `said ${role === "alert" ? "problem" : "notice"}`;
    line.role = role;
    line.scrollIntoView({ block: "nearest" });
  }
  if (line.textContent !== text) line.textContent = text;
}

// Of several requests under way, only the last is shown.
async function send(form, { submitter = null, files = [] } = {}) {
  const turn = ++latest;
  const unsay = () => form.querySelectorAll(".said").forEach((line) => line.remove());
  const place = document.getElementById(form.dataset.into);
  unsay();
  form.ariaBusy = true;
  const values = new URLSearchParams();
  try {
    const url = new URL(submitter?.getAttribute("formaction") ?? form.action, location.href);
    for (const [key, value] of new FormData(form, submitter)) {
      if (!(value instanceof File)) values.append(key, value);
      else if (value.name) {
        // An image and its mask often have the same name.
        const isTaken = files.some(({ name }) => name === value.name);
        files.push({ file: value, name: isTaken ? `mask/${value.name}` : value.name });
        values.append(key, files.at(-1).name);
      }
    }
    if (files.length) {
      const count = (done, all) => say(form, "status", `Reading ${done} of ${all} files…`);
      if (!place) say(form, "status", "Reading…");
      values.set("upload", await upload(files, place ? () => {} : count));
      url.pathname = url.pathname.replace("UPLOAD", values.get("upload"));
    }
    // A field named "method" hides the form's property of that name.
    const isPost = form.getAttribute("method") === "post";
    if (!isPost && !files.length) values.forEach((value, key) => url.searchParams.append(key, value));
    const answer = await fetchPage(url, isPost ? values : undefined);
    if (turn !== latest) return;
    if (!place) return show(answer);
    place.replaceChildren(...answer.page.body.children);
    place.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (values.has("upload")) await deleteUpload(values.get("upload"));
    unsay();
    if (turn === latest) say(form, "alert", explain(error));
  } finally {
    if (turn === latest) form.ariaBusy = null;
    if (form.matches(".drop")) form.reset();
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const isRepeat = form.ariaBusy && form.dataset.submitted === String(latest);
  if (isRepeat || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  send(form, { submitter: event.submitter });
  form.dataset.submitted = latest;
});

document.addEventListener("change", ({ target }) => {
  const form = target.form;
  if (form?.matches(".drop")) {
    if (target.files?.length) send(form, { files: chosenFiles(target) });
  } else if (target.matches("[data-refresh]") || (form?.ariaBusy && form.id === "choices")) {
    send(form);
  }
});

// An answer must never stand beside values that it was not computed from.
for (const type of ["input", "reset"]) {
  document.addEventListener(type, ({ target }) => {
    const form = target.form ?? target;
    if (!form.dataset.into) return;
    latest++;
    form.ariaBusy = null;
    document.getElementById(form.dataset.into).replaceChildren();
  });
}

// A file dropped beside the zone would otherwise replace the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, async (event) => {
    if (event.target.matches?.("input[type=file]")) return;
    event.preventDefault();
    const zones = [...document.querySelectorAll(".drop")];
    const zone = zones.length === 1 ? zones[0] : event.target.closest?.(".drop");
    zones.forEach((each) => each.classList.toggle("over", each === zone && type === "dragover"));
    if (type !== "drop" || !zone) return;
    const files = await droppedFiles(event.dataTransfer);
    if (files.length) send(zone, { files });
    else say(zone, "alert", "There were no files in what you dropped.");
  });
}

addEventListener("popstate", () => location.reload());
settle();

"use strict";
const find = selector => document.querySelector(selector);
const job = JSON.parse(find("#job").textContent);
const RELATIONS = {yes: "together", no: "apart", skip: ""};
const KEYS = {y: "yes", n: "no", s: "skip", u: "undo", backspace: "undo"}, WITH_CONTROL = {z: "undo", s: "save"};

// All that was done, in order: yes, no, skip, or again. The rest follows from it, so undoing drops the last step.
let steps = [], isKept = true, saved = "";

function load() {
  try {
    steps = JSON.parse(localStorage.getItem(job.key)) ?? [];
  } catch {
    isKept = false;
  }
}

function keep() {
  try {
    localStorage.setItem(job.key, JSON.stringify(steps));
    isKept = true;
  } catch {
    isKept = false;
  }
}

function replay() {
  const answers = job.pairs.map(() => null);
  let queue = [...answers.keys()], at = 0;
  for (const step of steps) {
    if (step === "again") [queue, at] = [queue.filter(pair => answers[pair] === "skip"), 0];
    else answers[queue[at++]] = step;
  }
  return {answers, current: queue[at]};
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);  // a string becomes text, never markup
  return made;
}

function cell(field, row) {
  const text = field.texts?.[row] ?? "", src = field.pictures?.[row];
  if (!src) return element("td", {dir: "auto"}, text);
  const onload = event => event.target.classList.toggle("coarse", event.target.naturalWidth < 100);
  return element("td", {}, element("img", {src, onload, alt: job.titles[row]}), element("small", {}, text));
}

function draw() {
  const {answers, current} = replay(), isDone = current === undefined, rows = job.pairs[current] ?? [];
  const [yes, no, skipped] = Object.keys(RELATIONS).map(step => answers.filter(answer => answer === step).length);
  const line = make => element("tr", {}, ...rows.map(make));
  find("thead").replaceChildren(line(row => element("th", {dir: "auto"}, job.titles[row])));
  find("tbody").replaceChildren(...job.fields.flatMap(field => [
    line(() => element("th", {}, field.name)), line(row => cell(field, row)),
  ]));
  find("main").scrollTop = 0;
  find("#pair").hidden = isDone;
  find("#end").hidden = !isDone;
  find("#again").hidden = !isDone || !skipped;
  find("#question").textContent = isDone ? "No pairs are left" : "Do these belong together?";
  Object.assign(find("progress"), {max: answers.length || 1, value: yes + no + skipped});
  const place = isDone ? "" : `Pair ${current + 1} of ${answers.length}. `;
  find("#state").textContent = `${place}${yes} together, ${no} apart, ${skipped} skipped.`;
  for (const step in RELATIONS) find(`#${step}`).disabled = isDone;
  find("#undo").disabled = !steps.length;
  find("#save").disabled = !(yes + no);
  find("#kept").classList.toggle("lost", !isKept);
  find("#kept").textContent = isKept ? "This browser keeps your answers if you reload or close the page."
    : "This browser does not keep your answers. Save them before you close the page.";
}

function save() {
  const quoted = row => `"${job.ids[row].replaceAll('"', '""')}"`;
  const lines = replay().answers.map((answer, pair) => `${job.pairs[pair].map(quoted)},${RELATIONS[answer] ?? ""}\n`);
  const href = URL.createObjectURL(new Blob(["a,b,relation\n", ...lines], {type: "text/csv"}));
  const page = location.pathname.match(/([\w-]+)\.html?$/i)?.[1] ?? "judge";
  element("a", {href, download: `${page}-answers.csv`}).click();
  saved = String(steps);
}

function act(action) {
  const button = find(`#${action}`);
  if (button.disabled || button.hidden) return;
  if (action === "save") return save();
  if (action === "undo") steps.pop();
  else steps.push(action);
  keep();
  draw();
}

function start() {
  for (const button of document.querySelectorAll("button")) {
    button.onclick = event => {
      act(button.id);
      if (event.detail) find("main").focus();  // after a click, the space bar scrolls and does not answer again
    };
  }
  onkeydown = event => {
    const letter = event.key > "\u024f" ? event.code.replace("Key", "") : event.key;  // a keyboard that is not Latin
    const action = (event.ctrlKey || event.metaKey ? WITH_CONTROL : KEYS)[letter.toLowerCase()];
    if (!action || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) act(action);  // a key that is held down would answer pairs that nobody saw
  };
  onstorage = () => { load(); draw(); };  // the same page in another tab
  onbeforeunload = event => { if (!isKept && saved !== String(steps)) event.preventDefault(); };
  load();
  draw();
  find("main").focus();
}

// If a local file opens its storage before Chromium's main process has registered the page, it gets an empty one that
// keeps nothing. That process answers this query only afterwards. Listening for storage events opens the storage too.
Promise.allSettled([navigator.locks?.query()]).then(start);

const byId = (id) => document.getElementById(id);
let token = "";

function say(text, kind = "", report = null) {
  Object.assign(byId("message"), { textContent: text, className: `verdict ${kind}`, hidden: !text });
  Object.assign(byId("evidence"), { srcdoc: report ?? "", hidden: !report });
  byId("saving").hidden = !report;
  URL.revokeObjectURL(byId("save").href);
  if (report) byId("save").href = URL.createObjectURL(new Blob([report], { type: "text/html" }));
}

async function call(verb, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(verb, { method: body ? "POST" : "GET", body, headers });
  byId("unlock").hidden = reply.status !== 401;
  if (reply.status === 401) throw new Error("Enter the service's token.");
  const content = await reply.json();
  if (!reply.ok) throw new Error(content.detail[0]?.msg ?? content.detail);
  return content;
}

const complain = (error) => say(error.message);
const problem = (result) => `${result.image}: ${result.status.replace("_", " ")}. ${result.message}`;

async function removeWriter(writer) {
  if (!confirm(`Erase ${writer} and their signatures?`)) return;
  await call("remove", new URLSearchParams({ writer }));
  await listWriters();
  say(`Removed ${writer}.`);
}

async function listWriters() {
  const writers = await call("writers");
  byId("names").replaceChildren(...writers.map(({ writer }) => new Option(writer, writer)));
  byId("writers").replaceChildren();
  for (const { writer, references } of writers) {
    const row = byId("writers").insertRow();
    const button = Object.assign(document.createElement("button"), { textContent: "Remove" });
    button.onclick = () => removeWriter(writer).catch(complain);
    for (const content of [writer, references, button]) row.insertCell().append(content);
  }
}

function onSubmit(id, action) {
  const form = byId(id);
  const button = form.querySelector("button");
  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    say("Working…");
    await action(new FormData(form), form).catch(complain);
    button.disabled = false;
  };
}

onSubmit("unlock", async (data) => {
  token = data.get("token");
  await listWriters();
  say("");
});

onSubmit("enroll", async (data, form) => {
  const results = await call("enroll", data);
  const added = results.reduce((sum, result) => sum + result.added, 0);
  const notes = results.flatMap((result) => (result.status === "ok" ? result.warnings : [problem(result)]));
  await listWriters();
  say([`Added ${added} reference(s) for ${data.get("writer")}.`, ...notes].join("\n"), notes.length ? "review" : "");
  form.reset();
});

onSubmit("check", async (data) => {
  data.set("report", "true");
  const result = await call(data.get("writer").trim() ? "verify" : "identify", data);
  const { status, writer, decision, similarity, report } = result;
  if (status !== "ok") say(problem(result));
  else if (writer === null) say("No enrolled writer fits this signature.", "reject");
  else say(`${writer}: ${decision}, similarity ${similarity}.`, decision, report);
});

for (const zone of document.querySelectorAll(".drop")) {
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const input = zone.querySelector("input");
    if (input.multiple || event.dataTransfer.files.length === 1) input.files = event.dataTransfer.files;
    else say("Drop one file at a time here.");
  };
}

listWriters().catch(complain);

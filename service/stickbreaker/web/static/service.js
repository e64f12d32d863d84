// Calling the service. A call is {path, json} or {path, form}, where `form` is a list of [name, text or File].

export const key = () => document.querySelector("#key").value.trim();

// What the service refused, as RFC 9457 has it.
export class Problem extends Error {
  constructor({ status, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

// What the page itself finds wrong, with the name of the field at fault if there is one.
export class Mistake extends Error {
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

// A browser reports every failure of the network as a TypeError.
async function overNetwork(promise) {
  try {
    return await promise;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Mistake("", "The connection to the server failed. Check that it is running, and try again.");
  }
}

async function send({ path, json, form }, accept, signal) {
  if (/[^ -\xff]/.test(key())) throw new Problem({ status: 401 }); // no header can carry it
  const body = form ? new FormData() : JSON.stringify(json);
  form?.forEach(([name, value]) => body.append(name, value));
  const headers = { Accept: accept, ...(key() && { Authorization: `Bearer ${key()}` }) };
  const response = await overNetwork(fetch(path, { method: "POST", body, headers, signal }));
  if (response.ok) return response;
  const fallback = { status: response.status, detail: `The server could not answer (status ${response.status}).` };
  throw new Problem(await response.json().catch(() => fallback));
}

export const fetchJson = async (call, signal) => overNetwork((await send(call, "application/json", signal)).json());
export const fetchBlob = async (call, accept, signal) => overNetwork((await send(call, accept, signal)).blob());

// Each server-sent event as [name, its JSON as text], up to the one named `end`.
export async function* fetchEvents(call, accept, signal) {
  const reader = (await send(call, accept, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ;) {
    const { value, done } = await overNetwork(reader.read());
    if (done) throw new Mistake("", "The connection ended before the answer came. Try again.");
    pending += value;
    if (!value.includes("\n")) continue;
    const events = pending.split("\n\n");
    pending = events.pop();
    for (const event of events.filter(Boolean)) {
      const name = event.slice("event: ".length, event.indexOf("\n"));
      const data = event.slice(event.indexOf("\ndata: ") + "\ndata: ".length);
      if (name === "end") return;
      if (name === "error") throw new Problem(JSON.parse(data));
      yield [name, data];
    }
  }
}

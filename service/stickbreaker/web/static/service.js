// Calling the service, and writing the same call for curl. A call is {path, json} or {path, form},
// where `form` is a list of [name, text or File].

const key = () => document.querySelector("#key").value.trim();

export class Problem extends Error {
  constructor({ status, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export async function send({ path, json, form }, accept, signal) {
  const body = form ? new FormData() : JSON.stringify(json);
  form?.forEach(([name, value]) => body.append(name, value));
  const headers = { Accept: accept, ...(key() && { Authorization: `Bearer ${key()}` }) };
  const response = await fetch(path, { method: "POST", body, headers, signal });
  if (response.ok) return response;
  const fallback = { status: response.status, detail: `The server answered ${response.status}.` };
  throw new Problem(await response.json().catch(() => fallback));
}

// The text of the `result` event, with each `progress` event passed to `report` on the way.
export async function followEvents(response, report) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Problem({ detail: "The connection ended before the result came." });
    pending += value;
    if (!value.includes("\n")) continue;
    const events = pending.split("\n\n");
    pending = events.pop();
    for (const event of events) {
      const data = event.slice(event.indexOf("\ndata: ") + "\ndata: ".length);
      if (event.startsWith("event: result")) return data;
      if (event.startsWith("event: error")) throw new Problem(JSON.parse(data));
      report(JSON.parse(data));
    }
  }
}

const quote = (text) => (/^[\w@=:/.,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function curlField([name, value]) {
  if (value instanceof File) {
    const file = /[;,"\\]/.test(value.name) ? JSON.stringify(value.name) : value.name;
    return `-F ${quote(`${name}=@${file}`)}`;
  }
  return `${/^[@<"]|;/.test(value) ? "--form-string" : "-F"} ${quote(`${name}=${value}`)}`;
}

export function curl({ path, json, form }) {
  return [
    `curl ${quote(new URL(path, location).href)}`,
    ...(key() ? ['-H "Authorization: Bearer $STICKBREAKER_API_KEY"'] : []),
    form ? form.map(curlField).join(" ") : `-d ${quote(JSON.stringify(json))}`,
    "-H 'Accept: image/png' -o picture.png",
  ].join(" \\\n  ");
}

// Posts each file with fetch, and prints each status and body.
import { readFileSync } from "node:fs";

const [url, ...calls] = process.argv.slice(2);
for (let next = 0; next < calls.length; next += 2) {
  const headers = { Authorization: `Bearer ${calls[next]}` };
  const response = await fetch(url, { method: "POST", headers, body: readFileSync(calls[next + 1]) });
  console.log(response.status, await response.text());
}

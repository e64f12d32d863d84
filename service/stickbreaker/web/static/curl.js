// Writing a call for curl.

import { key } from "./service.js";

const quote = (text) => (/^[\w@=:/.,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function field([name, value]) {
  if (value instanceof File) {
    const file = /[;,"\\]/.test(value.name) ? JSON.stringify(value.name) : value.name;
    return `-F ${quote(`${name}=@${file}`)}`;
  }
  return `${/^[@<"(]|;/.test(value) ? "--form-string" : "-F"} ${quote(`${name}=${value}`)}`;
}

// A model is too long for a command line, so it is piped in from its file.
function piped({ model, ...rest }, file) {
  const opening = `${JSON.stringify(rest).slice(0, -1)},"model":`;
  return `{ printf %s ${quote(opening)}; cat ${quote(`./${file.name}`)}; echo '}'; } |\n  `;
}

export function curl({ path, json, form, modelFile }, accept, output) {
  const body = form ? form.map(field).join(" ") : modelFile ? "--data-binary @-" : `-d ${quote(JSON.stringify(json))}`;
  const lines = [
    `curl ${quote(new URL(path, location).href)}`,
    ...(key() ? ['-H "Authorization: Bearer $STICKBREAKER_API_KEY"'] : []),
    body,
    `-H ${quote(`Accept: ${accept}`)} -o ${quote(output)}`,
  ];
  return (modelFile ? piped(json, modelFile) : "") + lines.join(" \\\n  ");
}

// The test appends a typed call for each example in the OpenAPI document.
import assert from "node:assert";
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

type Schemas = components["schemas"];
const client = createClient<paths, "application/json">({ baseUrl: process.argv[2] });
let checked = 0;

function expect<Type>(value: Type | undefined): Type {
  assert(value !== undefined);
  checked += 1;
  return value;
}

expect<Schemas["Health"]>((await client.GET("/health")).data);
expect<Schemas["Limits"]>((await client.GET("/limits")).data);

const { alpha, base } = (await client.POST("/posterior", { body: { alpha: 1, observations: ["a"] } })).data!;
expect<number>((await client.POST("/predict", { body: { alpha, base } })).data?.new_probability);

const problems = createClient<paths, "application/problem+json">({ baseUrl: process.argv[2] });
const { error } = await problems.POST("/sample/crp", { body: { n: 5, alpha: -0.5 } as never });
assert.equal(expect<Schemas["Problem"]>(error).errors[0].pointer, "#/alpha");

// @ts-expect-error: the types are real, so a misspelt field does not compile
const misspelt: Schemas["CrpRequest"] = { n: 5, alpha: 1, sead: 1 };


// Usage: node serve.mjs PORT WORKER.js
// Runs the lift Worker under /open and, with a token, under /guarded. Beside
// it, over the same D1 databases and R2 bucket, is the part of Cloudflare's
// REST API that Miniflare lacks.
import { readFileSync } from "node:fs";
import { Miniflare } from "miniflare";

const [port, workerPath] = process.argv.slice(2);
const compatibilityDate = "2026-04-01";

async function gateway(request, env) {
  const url = new URL(request.url);
  const [, first, ...rest] = url.pathname.split("/");
  if (first === "open" || first === "guarded") {
    url.pathname = rest.join("/");
    return env[first].fetch(new Request(url, request));
  }
  const fail = (status, code, message) => Response.json({ success: false, result: [], errors: [{ code, message }] }, { status });
  if (request.headers.get("Authorization") !== "Bearer test-api-token") return fail(401, 10000, "Authentication error");
  const [, product, , name, , ...key] = rest;
  if (product === "r2") {
    await env.CATALOG.put(key.join("/"), await request.arrayBuffer());
    return Response.json({ success: true, errors: [], result: { key: key.join("/") } });
  }
  const body = await request.json();
  const statements = body.batch ?? [body];
  if (statements.some(({ params = [] }) => params.some((p) => typeof p !== "string"))) return fail(400, 7400, "params must be strings");
  try {
    const db = env[name];
    const result = await db.batch(statements.map(({ sql, params = [] }) => db.prepare(sql).bind(...params)));
    return Response.json({ success: true, errors: [], messages: [], result });
  } catch (error) {
    return fail(400, 7500, error.message);
  }
}

const lift = (name, bindings) => ({
  name, bindings, compatibilityDate, modules: true, script: readFileSync(workerPath, "utf8"),
  d1Databases: { DB: "db0" }, r2Buckets: ["CATALOG"],
});

await new Miniflare({
  host: "127.0.0.1", port: Number(port), cf: false, telemetry: { enabled: false },
  workers: [
    {
      name: "gateway", compatibilityDate, modules: true, script: `export default { fetch: ${gateway} };`,
      d1Databases: Array.from({ length: 16 }, (_, i) => `db${i}`), r2Buckets: ["CATALOG"],
      serviceBindings: { open: "open", guarded: "guarded" },
    },
    lift("open", {}),
    lift("guarded", { API_TOKEN: "test-reader-token" }),
  ],
}).ready;

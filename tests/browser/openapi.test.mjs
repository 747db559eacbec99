// The served description, judged by a validator that is not ours. It needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import { startBridge } from "./harness.mjs";

test("the description is valid OpenAPI 3.1, and its references resolve", async (t) => {
  const bridge = await startBridge(t);
  const validator = new Validator();
  assert.deepEqual(await validator.validate(await bridge.admin("GET", "/v1/openapi.json")), { valid: true });
  assert.equal(validator.version, "3.1");
  assert.ok(validator.resolveRefs().paths["/v1/signals"].post.responses.default.content);
});

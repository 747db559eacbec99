// The official Biscuit library, as an independent peer. Reads {seed, jobs} as JSON on stdin and prints the
// array of results on its last line. Run with --experimental-wasm-modules.
import { webcrypto } from "node:crypto";
import { json } from "node:stream/consumers";

// Node 18 has no global `crypto`, from which the library draws its keys.
globalThis.crypto ??= webcrypto;
// The library gives rules one millisecond whatever limit is asked for. A stopped clock takes luck out of that.
Object.defineProperty(performance, "now", { value: () => 0 });
const { AuthorizerBuilder, Biscuit, KeyPair, PrivateKey, SignatureAlgorithm } = await import(
  "@biscuit-auth/biscuit-wasm"
);

const { seed, jobs } = await json(process.stdin);
const root = KeyPair.fromPrivateKey(PrivateKey.fromString(`ed25519-private/${seed}`));
const limits = { max_facts: 10_000, max_iterations: 100, max_time_micro: 60_000_000 };

function withCode(builder, code) {
  builder.addCode(code);
  return builder;
}

const read = (token) => Biscuit.fromBase64(token, root.getPublicKey());
const block = (code) => withCode(Biscuit.block_builder(), code);

const actions = {
  mint: ({ code }) => withCode(Biscuit.builder(), code).build(root.getPrivateKey()).toBase64(),
  append: ({ token, code }) => read(token).appendBlock(block(code)).toBase64(),
  seal: ({ token }) => read(token).sealToken().toBase64(),
  revocationIds: ({ token }) => read(token).getRevocationIdentifiers(),

  // Demands `fact` of a new P-256 third party, which then supplies it.
  vouch({ token, fact }) {
    const party = new KeyPair(SignatureAlgorithm.Secp256r1);
    const demanding = read(token).appendBlock(block(`check if ${fact} trusting ${party.getPublicKey()};`));
    const answer = demanding.getThirdPartyRequest().createBlock(party.getPrivateKey(), block(`${fact};`));
    return [demanding.toBase64(), demanding.appendThirdPartyBlock(party.getPublicKey(), answer).toBase64()];
  },

  authorize({ token, code }) {
    const authorizer = withCode(new AuthorizerBuilder(), code).buildAuthenticated(read(token));
    try {
      authorizer.authorizeWithLimits(limits);
      return true;
    } catch (refusal) {
      if (refusal.FailedLogic || refusal.Execution) return false;
      throw refusal;
    }
  },
};

console.log(JSON.stringify(jobs.map((job) => actions[job.action](job))));

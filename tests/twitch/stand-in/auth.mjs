// id.twitch.tv: the device code flow, refreshing, validating and revoking.
import { randomBytes } from "node:crypto";
import { demand } from "./common.mjs";

const lifeS = 4 * 3600;
const randomText = (length) => randomBytes(length).toString("hex").slice(0, length);

export function authService({ clientId, clientSecret, url, channel }) {
  const [devices, byAccess, byRefresh] = [new Map(), new Map(), new Map()];
  const deviceShowing = (code) => [...devices.values()].find((device) => device.code === code);

  function issue(user, scopes) {
    // Twitch's own example of a refresh token has characters that need escaping.
    const token = { access: randomText(30), refresh: `${randomText(40)}%/+=`, user, scopes, expiresAt: Date.now() + lifeS * 1000 };
    byAccess.set(token.access, token);
    byRefresh.set(token.refresh, token);
    user.tokens.add(token);
    return { access_token: token.access, refresh_token: token.refresh, expires_in: lifeS, scope: scopes, token_type: "bearer" };
  }

  function forget(token) {
    byAccess.delete(token.access);
    byRefresh.delete(token.refresh);
    token.user.tokens.delete(token);
  }

  function tokenOf(request, schemes = ["Bearer"]) {
    const [scheme, text] = (request.headers.authorization ?? "").split(" ");
    const token = byAccess.get(text);
    demand(schemes.includes(scheme) && token?.expiresAt > Date.now(), 401, "invalid access token");
    return token;
  }

  const grants = {
    "urn:ietf:params:oauth:grant-type:device_code"(form) {
      const device = devices.get(form.get("device_code"));
      demand(device, 400, "invalid device code");
      demand(device.user, 400, "authorization_pending");
      devices.delete(form.get("device_code"));
      return issue(device.user, device.scopes);
    },
    refresh_token(form) {
      const token = byRefresh.get(form.get("refresh_token"));
      demand(token, 400, "Invalid refresh token");
      forget(token);
      token.user.refreshes++;
      return issue(token.user, token.scopes);
    },
  };

  const forClient = (handle) => ({ form }) => {
    demand(form.get("client_id") === clientId, 400, "invalid client");
    return handle(form);
  };
  const routes = {
    "POST /oauth2/device": forClient((form) => {
      demand(form.has("scopes"), 400, "missing scopes");
      const [secret, code] = [randomText(40), randomText(8).toUpperCase()];
      devices.set(secret, { secret, code, scopes: form.get("scopes").split(" ").filter(Boolean) });
      return { device_code: secret, user_code: code, expires_in: 1800, interval: 1, verification_uri: `${url()}/activate?public=true&device-code=${code}` };
    }),
    "POST /oauth2/token": forClient((form) => {
      demand(!clientSecret || form.get("client_secret") === clientSecret, 403, "invalid client secret");
      demand(Object.hasOwn(grants, form.get("grant_type")), 400, "invalid grant type");
      return grants[form.get("grant_type")](form);
    }),
    "POST /oauth2/revoke": forClient((form) => {
      const token = byAccess.get(form.get("token"));
      demand(token?.expiresAt > Date.now(), 400, "Invalid token");
      forget(token);
    }),
    "GET /oauth2/validate"({ request }) {
      const { user, scopes, expiresAt } = tokenOf(request, ["OAuth", "Bearer"]);
      user.validations++;
      return { client_id: clientId, login: user.login, scopes, user_id: user.id, expires_in: Math.floor((expiresAt - Date.now()) / 1000) };
    },
  };

  return {
    routes,
    tokenOf,
    forget,
    authorise(code, login) {
      demand(deviceShowing(code), 404, "no such code");
      deviceShowing(code).user = channel(login);
    },
    waitingCodes: () => [...devices.values()].filter(({ user }) => !user).map(({ code }) => code),
    decline: (code) => devices.delete(deviceShowing(code).secret),
  };
}

import * as client from 'openid-client';
import { type Identity, Refusal } from '../../core/index.js';
import type { Settings } from '../../core/platform/settings.js';

const TIMEOUT_SECONDS = 10;

/** What the browser must bring back, so that nobody can finish a sign-in that another began. */
export interface Checks {
  pkceCodeVerifier: string;
  expectedState: string;
  expectedNonce: string;
}

/** OpenID Connect's authorization code flow, with PKCE. */
export class Provider {
  private constructor(
    private readonly issuer: URL,
    private readonly clientId: string,
    private readonly secret: string | undefined,
  ) {}

  static of(settings: Settings): Provider | undefined {
    const { BILLONCE_OIDC_ISSUER: issuer, BILLONCE_OIDC_CLIENT_ID: clientId } = settings;
    if (issuer === undefined && clientId === undefined) return undefined;
    if (issuer === undefined || clientId === undefined) {
      const advice = 'Set both BILLONCE_OIDC_ISSUER and BILLONCE_OIDC_CLIENT_ID, or neither.';
      throw new Refusal(advice, [], 'invalid_settings');
    }
    return new Provider(new URL(issuer), clientId, settings.BILLONCE_OIDC_CLIENT_SECRET);
  }

  async begin(callback: URL): Promise<{ url: URL; checks: Checks }> {
    const checks = {
      pkceCodeVerifier: client.randomPKCECodeVerifier(),
      expectedState: client.randomState(),
      expectedNonce: client.randomNonce(),
    };
    const url = client.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: callback.href,
      scope: 'openid email',
      code_challenge: await client.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: 'S256',
      state: checks.expectedState,
      nonce: checks.expectedNonce,
    });
    return { url, checks };
  }

  async finish(callback: URL, checks: Checks): Promise<Identity> {
    const configuration = await this.discover();
    const tokens = await client.authorizationCodeGrant(configuration, callback, checks);
    const idToken = tokens.claims();
    if (idToken === undefined) throw new Error('The provider sent no ID token');
    const { email, email_verified: isVerified } =
      idToken.email === undefined
        ? await client.fetchUserInfo(configuration, tokens.access_token, idToken.sub)
        : idToken;
    return {
      issuer: idToken.iss,
      subject: idToken.sub,
      email: typeof email === 'string' ? email : '',
      emailVerified: isVerified === true,
    };
  }

  /** Asked at each sign-in, so that the console starts, and links work, while the provider is down. */
  private discover(): Promise<client.Configuration> {
    const { issuer, clientId, secret } = this;
    // The settings allow plain HTTP only on this machine.
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    const execute = issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [];
    return client.discovery(issuer, clientId, secret, undefined, {
      execute,
      timeout: TIMEOUT_SECONDS,
    });
  }
}

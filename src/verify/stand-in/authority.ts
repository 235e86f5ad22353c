import { KeyObject, webcrypto } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";

/** Vouches for every host. Its key is never written, and only the sandbox trusts it. */
export interface Authority {
  /** In PEM. */
  readonly certificate: string;
  contextFor(host: string): Promise<SecureContext>;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const NAME = "CN=mcp-migrate stand-in";
const DAY_MS = 24 * 60 * 60 * 1000;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

export async function newAuthority(): Promise<Authority> {
  const [own, shared] = await Promise.all([newKeys(), newKeys()]);
  const key = KeyObject.from(shared.privateKey).export({ type: "pkcs8", format: "pem" });

  // Python insists on both key identifiers.
  async function issue(
    subject: string,
    { publicKey }: webcrypto.CryptoKeyPair,
    says: x509.Extension[],
  ): Promise<string> {
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: NAME,
      publicKey,
      signingKey: own.privateKey,
      signingAlgorithm: ALGORITHM,
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + DAY_MS),
      extensions: [
        ...says,
        await x509.SubjectKeyIdentifierExtension.create(publicKey),
        await x509.AuthorityKeyIdentifierExtension.create(own.publicKey),
      ],
    });
    return certificate.toString("pem");
  }

  async function newContext(host: string): Promise<SecureContext> {
    const names = new x509.SubjectAlternativeNameExtension([
      { type: "dns", value: host },
      { type: "ip", value: "127.0.0.1" },
    ]);
    return createSecureContext({ key, cert: await issue("CN=host", shared, [names]) });
  }

  const contexts = new Map<string, Promise<SecureContext>>();
  return {
    certificate: await issue(NAME, own, [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    contextFor(host) {
      const context = contexts.get(host) ?? newContext(host);
      contexts.set(host, context);
      return context;
    },
  };
}

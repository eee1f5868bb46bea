import { credentialsIn } from '../core/credentials.js';

const SECRET_NAME =
  /(password|passwd|pwd|secret|token|authorization|cookie|sas|(api|account|access|subscription|functions?|storage|secret)[-_ ]?key|connection[-_ ]?string)$/i;
/** The address of a webhook is its password, and an API takes its key in the query. */
const SECRET_URL = /^https?:\/\/\S*(hook|[?&][\w-]*(code|key|token|secret|appid|signature)=[^&\s])/i;
const SECRET_MEMBER = /(password|pwd|secret|token|api[-_]?key)["']?\s*[:=]\s*["']?[\w+/~.-]{4}/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

export function holdsSecret(text: string): boolean {
  return (
    credentialsIn(text).length > 0 ||
    SECRET_URL.test(text) ||
    SECRET_MEMBER.test(text) ||
    /\b(Bearer|Basic) [\w+/.=-]{12}/.test(text)
  );
}

import { type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { labelledCredentialsIn, likelyPassword } from '../core/credentials.js';
import { PipelineError } from '../core/error.js';
import type { Database } from '../databases/database.js';
import { LocalStore } from '../stores/local/store.js';
import type { Store, StoreContext } from '../stores/store.js';

export type Connection = Store | Database;
export type Holding = 'files' | 'tables';

const KINDS = [
  ['postgres', /^postgres(ql)?:\/\//i],
  ['sqlserver', /^sqlserver:\/\/|^(?!\w+:\/\/)(.*;)?\s*(Server|Data Source|Addr|(Network )?Address)\s*=/is],
  ['azure', /(^|;)\s*(AccountName|BlobEndpoint|UseDevelopmentStorage)\s*=/i],
  [
    'azure',
    /^https:\/\/[^/?]+\.(blob|dfs)\.(core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|storage\.azure\.net)([:/?]|$)/i,
  ],
  // An emulator's account is the one segment of its path.
  ['azure', /^https?:\/\/(127\.[\d.]+|localhost|\[::1\]):\d+\/[a-z0-9]+\/?\?(?=.*\bsig=)(?=.*\bsv=)/],
  ['http', /^https?:\/\//i],
  ['folder', /^(\.{0,2}[/\\]|[a-z]:[/\\])|^(?!.*:\/\/)[^=;]+$/i],
] as const;

/** A setting that becomes part of a host name, and has swallowed the next one, which may be the key. */
const RUN_ON_SETTING = /(?:^|;)\s*(AccountName|EndpointSuffix)\s*=\s*[\w.:-]*[^\w.:;\s/-]/i;
/** One account key in 64 starts with a slash, as a folder does. */
const ACCOUNT_KEY = /^[a-z\d+/]{40,}==?$/i;

export function connectionKind(value: string): (typeof KINDS)[number][0] | undefined {
  return KINDS.find(([, pattern]) => pattern.test(value))?.[0];
}

export const UNKNOWN_CONNECTION =
  'This is not a connection. Give an Azure connection string, https://ACCOUNT.blob.core.windows.net, a folder such as ./data, another URL, postgres://HOST/DATABASE, or sqlserver://HOST/DATABASE.';

export function misuseOf(name: string, value: string, holds: Holding): string | undefined {
  const kind = connectionKind(value);
  if ((kind === 'postgres' || kind === 'sqlserver') === (holds === 'tables')) return undefined;
  return holds === 'tables'
    ? `The connection "${name}" holds files, but a database is needed here.`
    : `The connection "${name}" is a database, so it takes a "table" or a "query", not a path.`;
}

/** Touches no network. A relative folder is found from `base`. */
export async function openConnection(value: string, base: string, context: StoreContext): Promise<Connection> {
  switch (connectionKind(value)) {
    case 'azure':
      refuseRunOn(value);
      return (await import('../stores/azure/index.js')).openAzureStore(value, context);
    case 'http':
      return (await import('../stores/http/store.js')).openHttpStore(value, context);
    case 'postgres':
      return (await import('../databases/postgres/index.js')).openPostgres(value, context);
    case 'sqlserver':
      return (await import('../databases/sqlserver/index.js')).openSqlServer(value, context);
    case 'folder':
      return openFolder(value, base);
    default:
      throw new PipelineError('invalid', UNKNOWN_CONNECTION);
  }
}

function refuseRunOn(value: string): void {
  const setting = RUN_ON_SETTING.exec(value)?.[1];
  if (setting)
    throw new PipelineError('invalid', `The Azure connection's ${setting} is not valid. End each setting with ";".`);
}

function openFolder(value: string, base: string): Store {
  const root = resolve(base, value);
  const found = lookAt(root);
  if (!found && mayBeSecret(value)) throw new PipelineError('invalid', UNKNOWN_CONNECTION);
  if (found && !found.isDirectory())
    throw new PipelineError('invalid', `${value} is a file. A connection names a folder.`);
  return new LocalStore(root);
}

/** Such a value is not repeated, and never becomes a new folder. A bare word may as well be a key. */
function mayBeSecret(value: string): boolean {
  if (!/^([./\\]|[a-z]:[/\\])/i.test(value) || value.includes('://') || ACCOUNT_KEY.test(value)) return true;
  return likelyPassword(value) !== undefined || labelledCredentialsIn(value).length > 0;
}

function lookAt(root: string): Stats | undefined {
  try {
    return statSync(root, { throwIfNoEntry: false });
  } catch (error) {
    // The system's own message quotes the path.
    const { code } = error as NodeJS.ErrnoException;
    throw new PipelineError('invalid', `This connection reads as a folder, which cannot be opened (${code}).`);
  }
}

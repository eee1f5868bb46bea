import { readFileSync } from 'node:fs';
import { getIDToken, getInput } from '@actions/core';
import { invalidInput } from '../core/error.js';
import { parseGivenMap, withStorage } from '../engine/given.js';
import type { Given, RunRequest } from '../engine/request.js';

type Inputs = Pick<
  RunRequest,
  'file' | 'connections' | 'parameters' | 'dispatchInputs' | 'files' | 'shard' | 'dryRun' | 'oidc'
>;

export function readInputs(): Inputs {
  const file = getInput('pipeline');
  if (file === '') {
    const message = 'It is required. Give the path of a pipeline file, such as pipelines/store-sales.yml.';
    throw invalidInput([{ place: inputPlace('pipeline'), message }]);
  }
  if (getInput('merge-reports') !== '') {
    const message = 'It takes the place of "pipeline". Keep one.';
    throw invalidInput([{ place: inputPlace('merge-reports'), message }]);
  }
  return {
    file,
    connections: withStorage(readMap('connections'), readInput('storage')),
    parameters: readMap('parameters'),
    dispatchInputs: readDispatchInputs(),
    files: readInput('files'),
    shard: readInput('shard'),
    dryRun: readFlag('dry-run'),
    oidc: readOidc(),
  };
}

export function inputPlace(name: string): string {
  return `input "${name}"`;
}

function readInput(name: string): Given | undefined {
  const text = getInput(name);
  return text === '' ? undefined : { place: inputPlace(name), text };
}

/** Empty is false, because a cron run passes empty inputs. */
export function readFlag(name: string): boolean {
  const word = getInput(name).toLowerCase();
  if (['', 'true', 'false'].includes(word)) return word === 'true';
  throw invalidInput([{ place: inputPlace(name), message: `It must be true or false, not "${getInput(name)}".` }]);
}

function readOidc(): RunRequest['oidc'] {
  const [clientId, tenantId] = [getInput('azure-client-id'), getInput('azure-tenant-id')];
  if (clientId && tenantId) return { clientId, tenantId, getAssertion: getIDToken };
  if (!clientId && !tenantId) return undefined;
  const place = inputPlace(clientId ? 'azure-tenant-id' : 'azure-client-id');
  throw invalidInput([{ place, message: 'It is empty. OIDC needs both azure-client-id and azure-tenant-id.' }]);
}

function readMap(name: string): Map<string, Given> {
  const given = readInput(name);
  return given ? parseGivenMap(given) : new Map();
}

/** Reads the event file itself: `@actions/github` would load a whole API client to do so. */
function readDispatchInputs(): Map<string, Given> {
  const { GITHUB_EVENT_NAME: eventName, GITHUB_EVENT_PATH: eventPath } = process.env;
  if (eventName !== 'workflow_dispatch' || !eventPath) return new Map();
  const { inputs } = JSON.parse(readFileSync(eventPath, 'utf8')) as { inputs?: Record<string, unknown> | null };
  return new Map(
    Object.entries(inputs ?? {}).map(([name, value]) => [
      name,
      { place: `workflow_dispatch ${inputPlace(name)}`, text: String(value ?? '') },
    ]),
  );
}

import type { Blob } from './container.js';
import { type Call, Refusal } from './protocol.js';

export function matches(condition: string, blob: Blob | undefined): boolean {
  return blob !== undefined && (condition === '*' || condition.replaceAll('"', '') === blob.etag);
}

export function checkPreconditions({ headers, method }: Call, blob: Blob | undefined): void {
  const reading = method === 'GET' || method === 'HEAD';
  const { 'if-match': match, 'if-none-match': noneMatch } = headers;
  const { 'if-modified-since': since, 'if-unmodified-since': notSince } = headers;
  const changedSince = (time: string): boolean => blob !== undefined && Date.parse(blob.modified) > Date.parse(time);
  if ((match && !matches(match, blob)) || (notSince && changedSince(notSince)))
    throw new Refusal(412, 'ConditionNotMet');
  if (noneMatch === '*' && blob && !reading) throw new Refusal(409, 'BlobAlreadyExists');
  if ((noneMatch && matches(noneMatch, blob)) || (since && blob && !changedSince(since))) {
    throw new Refusal(reading ? 304 : 412, 'ConditionNotMet');
  }
}

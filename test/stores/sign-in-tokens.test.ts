import { jest } from '@jest/globals';
import { PipelineError } from '../../src/core/error.js';
import type { SignIn } from '../../src/stores/azure/sign-in.js';
import { Tokens } from '../../src/stores/azure/tokens.js';

const MINUTE = 60_000;
const { signal } = new AbortController();
const hourLong = (token: string) => ({ token, expiresOnTimestamp: Date.now() + 60 * MINUTE });

function newTokens() {
  const getToken = jest.fn<SignIn['getToken']>();
  const failure = (cause: unknown) => new PipelineError('unauthenticated', (cause as Error).message);
  return { getToken, tokens: new Tokens({ getToken, failure }) };
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('a failed renewal matters only once the old token has expired, and is tried again', async () => {
  const { getToken, tokens } = newTokens();
  getToken.mockResolvedValueOnce(hourLong('first')).mockRejectedValue(new Error('down'));
  await tokens.current(signal);
  jest.advanceTimersByTime(56 * MINUTE);
  expect(await tokens.current(signal)).toBe('first');
  expect(getToken).toHaveBeenCalledTimes(2);
  jest.advanceTimersByTime(5 * MINUTE);
  await expect(tokens.current(signal)).rejects.toThrow('down');
  getToken.mockResolvedValue(hourLong('second'));
  jest.advanceTimersByTime(MINUTE);
  expect(await tokens.current(signal)).toBe('second');
});

test('a silent sign-in is given up', async () => {
  const { getToken, tokens } = newTokens();
  getToken.mockReturnValue(new Promise(() => {}));
  const token = tokens.current(signal);
  jest.advanceTimersByTime(15_000);
  await expect(token).rejects.toThrow('No answer came within 15 s.');
  expect(getToken.mock.calls[0]?.[0].aborted).toBe(true);
});

test('a request that is cancelled does not end the sign-in of another', async () => {
  const { getToken, tokens } = newTokens();
  getToken.mockReturnValue(new Promise((resolve) => setTimeout(() => resolve(hourLong('shared')), 1000)));
  const leaving = new AbortController();
  const [left, stayed] = [tokens.current(leaving.signal), tokens.current(signal)];
  leaving.abort(new Error('cancelled'));
  await expect(left).rejects.toThrow('cancelled');
  jest.advanceTimersByTime(1000);
  expect(await stayed).toBe('shared');
  expect(getToken).toHaveBeenCalledTimes(1);
});

import { getInput } from '@actions/core';
import { context, getOctokit } from '@actions/github';
import { PipelineError, toPipelineError } from '../core/error.js';

const REQUEST_TIMEOUT_MS = 30_000;

export type GitHub = ReturnType<typeof getOctokit>;

/** Calls the API with `github-token`. A refusal names `permission`, which the work needs. */
export async function withGitHub<T>(
  permission: string,
  work: (github: GitHub, run: typeof context) => Promise<T>,
): Promise<T> {
  const token = getInput('github-token');
  if (token === '') throw new PipelineError('unauthenticated', 'The input "github-token" is empty.');
  const github = getOctokit(token);
  github.hook.before('request', (options) => {
    options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
  });
  try {
    return await work(github, context);
  } catch (error) {
    const { status } = error as { status?: number };
    // GitHub answers 404 for what a token may not see.
    const hint = status === 403 || status === 404 ? ` The job needs "permissions: ${permission}".` : '';
    throw new PipelineError('failed', `The call to GitHub failed (${toPipelineError(error).message}).${hint}`);
  }
}

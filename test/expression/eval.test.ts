import { expect, test } from '@jest/globals';
import { newWorkspace } from '../support/workspace.js';

const cli = async (args) => (await newWorkspace()).cli(['eval', ...args], { env: { GITHUB_RUN_ID: '42' } });

test.each([
  [['@add(pipeline().parameters.n, 1)', '--param', 'n=9007199254740992'], '9007199254740993'],
  [['@pipeline().parameters.a', '--param', 'a=["@{guid()}"]'], '["@{guid()}"]'],
  [['@{pipeline().Pipeline}/@{pipeline().GroupId}'], '"eval/42"'],
  [["@convertFromUtc('2024-01-15', 'India Standard Time', 't')"], '"5:30 AM"'],
  [["@xpath(xml('<a>b</a>'), 'string(/a)')"], '"b"'],
  [['##[error]'], '"##\\u005berror]"'],
])('eval %j prints %s', async (args, json) => {
  expect(await cli(args)).toMatchObject({ code: 0, stdout: `${json}\n`, stderr: '' });
});

test.each([
  [['@add(1,\n  )'], 2, /^expression:2:3: Expected a value.*\n$/],
  [['@concta(1)'], 2, /^expression:1:2: .*Did you mean "concat"\?\n$/],
  [['@1', '--param', 'a=north'], 2, /^--param a: Not valid JSON at character 1.*\n$/],
  [['@div(1, 0)'], 1, /^expression:1:9: div\(\): Cannot divide by zero.\n$/],
])('eval %j exits with %i', async (args, code, message) => {
  expect(await cli(args)).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const TOKEN = 'token-of-the-test-job';

export interface Issue {
  number: number;
  state: string;
  title?: string;
  body: string | null;
  user: { type: string };
  author_association: string;
  pull_request?: object;
}

/** The few calls of GitHub's REST API that the action makes, on loopback, for run 77 of org/data. */
export class GitHubApi {
  readonly issues: Issue[] = [];
  readonly requests: string[] = [];
  createdAt = '';
  forbidden = false;
  #url = '';

  readonly #server = createServer(async (request, response) => {
    const url = new URL(request.url ?? '', this.#url);
    const route = `${request.method} ${url.pathname.replace('/repos/org/data', '')}`;
    const sent = JSON.parse((await text(request)) || '{}');
    const reply = (status: number, body: unknown, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    this.requests.push(route);
    if (request.headers.authorization !== `token ${TOKEN}`) return reply(401, { message: 'Bad credentials' });
    if (this.forbidden) return reply(403, { message: 'Resource not accessible by integration' });
    if (sent.body?.length > 65_536) return reply(422, { message: 'Body is too long' });
    if (route === 'GET /actions/runs/77') return reply(200, { created_at: this.createdAt });
    if (route === 'POST /issues') return reply(201, this.add(sent));
    if (route === 'GET /issues') {
      const [page, size] = [Number(url.searchParams.get('page') ?? 1), Number(url.searchParams.get('per_page'))];
      const open = this.issues.filter(({ state }) => state === 'open').reverse();
      url.searchParams.set('page', String(page + 1));
      const link = open.length > page * size ? { link: `<${url}>; rel="next"` } : {};
      return reply(200, open.slice((page - 1) * size, page * size), link);
    }
    const issue = this.issues[Number(/\d+/.exec(route)) - 1];
    if (!issue) return reply(404, { message: 'Not Found' });
    return request.method === 'PATCH' ? reply(200, Object.assign(issue, sent)) : reply(201, sent);
  });

  get env(): Record<string, string> {
    return {
      GITHUB_API_URL: this.#url,
      GITHUB_SERVER_URL: this.#url,
      GITHUB_REPOSITORY: 'org/data',
      GITHUB_RUN_ID: '77',
    };
  }

  add(fields: Partial<Issue>): Issue {
    const author = { user: { type: 'Bot' }, author_association: 'NONE' };
    const issue = { number: this.issues.length + 1, state: 'open', body: null, ...author, ...fields };
    this.issues.push(issue);
    return issue;
  }

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.#url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.#server.close();
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { launchBrowser, Tab } from './browser';
import { TestHub } from './hub';
import { Product, TOKEN } from './product';

const PATIENCE_MS = 120_000;

/** Contacts go from a to b. The two comments give two editors a line each. */
export const hubFile = ({ name, a, b }: TestHub) => `hub: ${name}
systems:
  a: { connector: rest, baseUrl: '${a.url}' }
  b: { connector: rest, baseUrl: '${b.url}' }
# first
models:
  Contact:
    properties: { name: string, email: string }
# second
endpoints:
  in: { system: a, type: publish, model: Contact, resource: { path: /contacts }, key: id }
  out: { system: b, type: subscribe, model: Contact, resource: { path: /contacts }, key: id }
`;

type Open = (page: string, token?: string) => Promise<Tab>;

/** Starts the product and a browser. `consoleTest` is `test` with a fresh hub, and a way to open its pages in tabs. */
export function useConsole() {
  const product = new Product();
  let browser: Browser;
  beforeAll(async () => {
    [browser] = await Promise.all([launchBrowser(), product.start()]);
  });
  afterAll(() => Promise.all([browser?.close(), product.stop()]));

  const consoleTest = (name: string, body: (hub: TestHub, open: Open) => Promise<void>) =>
    test(name, async () => {
      const hub = await TestHub.create(product);
      const tabs: Tab[] = [];
      try {
        await body(hub, async (page, token = TOKEN) => {
          const tab = await Tab.open(browser, `${product.url}/#token=${token}`);
          tabs.push(tab);
          await tab.button('Sign out').waitFor();
          await tab.page.goto(`${product.url}/#/hubs/${hub.name}/${page}`);
          return tab;
        });
      } finally {
        await Promise.all([hub.close(), ...tabs.map(({ page }) => page.close())]);
      }
      expect(tabs.flatMap(({ faults }) => faults)).toEqual([]);
    });
  return { product, consoleTest };
}

type Matcher = 'toBe' | 'toEqual' | 'toMatch' | 'toContain' | 'toBeGreaterThan';

/** `expect` for a page, whose parts load one by one. It reads again until the matcher passes. */
export function eventually(read: () => Promise<unknown>) {
  const retry = (matcher: Matcher) => async (expected: unknown) => {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
      const actual = await read();
      try {
        return expect(actual)[matcher](expected as never);
      } catch (mismatch) {
        if (Date.now() > deadline) throw mismatch;
      }
    }
  };
  return {
    toBe: retry('toBe'),
    toEqual: retry('toEqual'),
    toMatch: retry('toMatch'),
    toContain: retry('toContain'),
    toBeGreaterThan: retry('toBeGreaterThan'),
  };
}

/** Holds a request back until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

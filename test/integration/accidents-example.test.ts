import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { blocksOf, ROOT } from '../support/manual/pages';

test('the example shop shows a hold, as the README quotes it, and an undo', async () => {
  const mongodb = new URL(process.env.MONGODB_URL ?? '');
  mongodb.pathname = `accidents-${Date.now()}`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(ROOT, 'examples/shop/start.js'), '--accidents'],
    {
      env: { ...process.env, MONGODB_URL: mongodb.href },
    },
  );
  const quoted = blocksOf('README.md').find(({ language }) => language === 'text')!;
  for (const line of quoted.code.trim().split('\n')) expect(stdout).toContain(line.trim());
  expect(stdout).toContain('Restored 3 values, and kept 0.');
  expect(stdout).toContain('The CRM has 20 accounts. 0 of them lack an email or have a wrong city.');
});

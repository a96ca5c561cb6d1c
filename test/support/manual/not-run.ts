/** The manual's examples that no test runs, each with the reason. A pattern is tried on a command, or on any other block. */
export const NOT_RUN: [pattern: RegExp, reason: string][] = [
  [/^docker /, 'The tests have no Docker.'],
  [/^cp \.env\.example /, 'It prepares for Docker.'],
  [/^export SPOKEWISE_(URL|TOKEN)=/, "It points at the containers. The commands after it run on the test's own API."],
  [/^npm test$/, 'It is what runs these tests.'],
  [/^npm link$/, "It changes the machine's PATH. The tests give their shell a `spokewise` of its own."],
  [/^npm run simulate -- --guards/, 'It takes thousands of seeds. simulation.test.ts checks that its patches fit.'],
  [
    /^npx vite build .*--watch$/,
    'It would empty dist/console under the running tests. The build runs it without --watch.',
  ],
  [/^mongodump /, 'restore.test.ts runs it where it is installed.'],
  [/^scrape_configs:/, 'It configures Prometheus, which the tests lack. watching.test.ts asks for /metrics.'],
  [/records from shop are held back/, 'It is the output of the example that accidents-example.test.ts runs.'],
  [/^ *ERP ──read──/, 'It is a drawing.'],
];

export const isNotRun = (text: string) => NOT_RUN.some(([pattern]) => pattern.test(text));

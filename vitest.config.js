import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The tests mostly wait for processes, so two files at a time keep two cores busy.
    maxWorkers: 2,
    projects: [
      { test: { name: 'core', include: ['test/core/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'loop',
          include: ['test/**/*.test.ts'],
          exclude: ['test/core/**', 'test/agents/**'],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 150_000,
          hookTimeout: 150_000,
        },
      },
      {
        test: {
          name: 'agents',
          include: ['test/agents/*.test.ts'],
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});

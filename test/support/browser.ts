import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchOptions } from '../../bench/chromium.js';

/** One real Chromium for a test file. A test fails if its page logs an error, as it does for a broken policy. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch(launchOptions());
  });
  afterAll(() => browser?.close());

  return async function open(url, options = {}) {
    const page = await browser.newPage(options);
    const [errors, requests] = [[], []];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('request', (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    const response = await page.goto(url);
    if (response && !response.ok()) throw new Error(await response.text());
    return Object.assign(page, { errors, requested: requests });
  };
}

/** The built command's viewer, in the Chromium on PATH. Any error in a page, or any request elsewhere, fails its test. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { TestProject } from '../support/project.ts';

let browser: Browser;

export function useChromium() {
  beforeAll(async () => {
    const find = 'command -v chromium || command -v chromium-browser || command -v google-chrome';
    const executablePath = execFileSync('sh', ['-c', `${find} || { echo 'Install Chromium.' >&2; exit 1; }`])
      .toString()
      .trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());
}

export async function openPage(url: string): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const faults: string[] = [];
  const own = url.startsWith('file:') ? url : `${new URL(url).origin}/`;
  await context.route(
    (asked) => !asked.href.startsWith(own),
    (route) => faults.push(`request for ${route.request().url()}`) && route.abort(),
  );
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('dialog', (dialog) => faults.push(`dialog ${dialog.message()}`) && dialog.dismiss());
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export async function openViewer(project: TestProject, ...before: string[]) {
  const server = project.cli(...before, 'ui', '--json');
  const [printed] = await once(server.child.stdout, 'data');
  const { url } = JSON.parse(printed);
  return { page: await openPage(url), url, server };
}

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
export const follow = (page: Page, name: string | RegExp) =>
  page.getByRole('link', { name, exact: true }).first().click();
export const sees = (page: Page, text: string | RegExp) =>
  page.getByText(text).locator('visible=true').first().waitFor();
export const hasStatus = (page: Page, status: string) =>
  page.locator('.heading .status', { hasText: status }).waitFor();

/** Checks that the view fits a phone. With SCREENSHOTS set to a folder, saves it there: light, dark and narrow. */
export async function look(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  const save = (kind: string) =>
    folder && page.screenshot({ path: join(folder, `${name}-${kind}.png`), fullPage: true, animations: 'disabled' });
  await save('light');
  await page.emulateMedia({ colorScheme: 'dark' });
  await save('dark');
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize({ width: 390, height: 800 });
  await save('narrow');
  expect(await page.evaluate('document.documentElement.scrollWidth'), `the width of ${name}`).toBe(390);
  await page.setViewportSize({ width: 1280, height: 800 });
}

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { findTool, missingTools } from "./tools.js";

const executablePath = findTool("chromium");

export const skipBrowser = missingTools("chromium").length > 0;

export interface OpenReport {
  page: Page;
  /** Console messages, uncaught errors, dialogs and requests for anything but the page itself. */
  problems: string[];
}

/** Starts Chromium for the enclosing `describe`, and gives a function that opens a page from a file, offline. */
export function withBrowser(): (html: string, options?: BrowserContextOptions) => Promise<OpenReport> {
  let browser: Browser;
  let dir: string;
  let opened = 0;
  beforeAll(async () => {
    if (!executablePath) throw new Error("Chromium is not on PATH.");
    dir = mkdtempSync(join(tmpdir(), "rqps-html-"));
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(async () => {
    await browser?.close();
    if (dir) rmSync(dir, { recursive: true, force: true });
  });
  return async (html, options = {}) => {
    const file = join(dir, `${opened++}.html`);
    writeFileSync(file, html);
    const url = pathToFileURL(file).href;
    const page = await browser.newPage({ offline: true, ...options });
    const problems: string[] = [];
    page.on("console", (message) => problems.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
    page.on("request", (request) => request.url() !== url && problems.push(`request: ${request.url()}`));
    page.on("dialog", (dialog) => {
      problems.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    await page.goto(url);
    if (options.javaScriptEnabled !== false) await page.locator("#report.live").waitFor();
    return { page, problems };
  };
}

export async function openEveryTest(page: Page): Promise<void> {
  for (const opener of await page.locator(".opener").all()) await opener.click();
}

export function scrollsSideways(page: Page): Promise<boolean> {
  return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth");
}

export const PHONE = { viewport: { width: 375, height: 700 } };
export const texts = (page: Page, selector: string) => page.locator(selector).allInnerTexts();
export const choose = (page: Page, name: string, label: string) =>
  page.getByRole("combobox", { name, exact: true }).selectOption({ label });

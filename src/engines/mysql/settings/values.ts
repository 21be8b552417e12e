import type { Setting } from "../../../model/experiment.js";

export function booleanOf(value: string): boolean | undefined {
  if (/^(on|true|1)$/i.test(value)) return true;
  return /^(off|false|0)$/i.test(value) ? false : undefined;
}

/** A whole number such as 23G. The server reads one letter of the unit, so 23GB is the same. */
export function numberOf(value: string): number | undefined {
  const [, digits, unit = ""] = /^(\d+)(?:([kmgtpe])(?:i?b)?)?$/i.exec(value) ?? [];
  return digits === undefined
    ? undefined
    : Number(digits) * 1024 ** (unit ? "kmgtpe".indexOf(unit.toLowerCase()) + 1 : 0);
}

export function settingValue(settings: readonly Setting[], name: string): string | undefined {
  return settings.findLast((setting) => setting.name === name)?.value;
}

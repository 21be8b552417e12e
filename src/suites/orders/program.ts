import type { Program, ProgramKit, ReadyStatement } from "../../driver/program.js";
import type { Statement } from "../../model/statement.js";
import type { SqlPart } from "../../model/wire.js";
import { Draws } from "./draws.js";
import type { Transaction } from "./rules.js";
import type { Form, FormName } from "./statements.js";
import { type Attempt, type Bind, READ, type Sql, Transactions } from "./transactions.js";

/** The SQL comes with the plan, because the dialect names the tables. */
export interface OrdersInput {
  warehouses: number;
  protocol: Statement["protocol"];
  forms: Record<FormName, Form>;
  lockStock: Form[];
}

const LONGEST_TEXT = 64;

class OrdersProgram implements Program {
  transaction: Transaction = "new order";
  ops = 0;
  captures = false;
  rolledBack = false;
  /** Under SERIALIZABLE, a new order can lose to its warehouse's payments hundreds of times in a row. */
  readonly mostRetries = 10_000;
  readonly #kit: ProgramKit;
  readonly #draws: Draws;
  #transactions!: Transactions;
  #begin!: () => Attempt;
  #attempt!: Attempt;

  constructor({ warehouses }: OrdersInput, kit: ProgramKit) {
    this.#kit = kit;
    this.#draws = new Draws(kit.random, warehouses, kit.client, kit.runSeed);
  }

  async prepare({ forms, lockStock, protocol }: OrdersInput): Promise<void> {
    const sql = { lockStock: [] as Bind[] } as Sql;
    for (const name of Object.keys(forms) as FormName[])
      sql[name] = await this.#ready(name, forms[name], protocol);
    for (const form of lockStock) sql.lockStock.push(await this.#ready("lockStock", form, protocol));
    this.#transactions = new Transactions({ ...sql }, this.#kit.scanner, this.#draws);
  }

  /** As in the specification, an order that is rolled back on purpose counts too. */
  choose(): void {
    this.transaction = this.#draws.transaction();
    this.ops = Number(this.transaction === "new order");
    this.#begin = this.#transactions.draw(this.transaction);
  }

  restart(): void {
    // The last attempt may have failed within a look-up by name.
    this.#kit.scanner.listener = undefined;
    this.#attempt = this.#begin();
  }

  next(): ReadyStatement | null {
    return this.#attempt.next().value ?? null;
  }

  /** A duplicate key would be a lost update, which no retry may hide. */
  retries(code: string): boolean {
    return this.#kit.wire.conflictCodes.includes(code);
  }

  async #ready(name: keyof Sql, form: Form, protocol: Statement["protocol"]): Promise<Bind> {
    const { integer, text, ready } = this.#kit;
    const [isRead, rollsBack] = [READ.includes(name), name === "rollback"];
    let last: (number | string)[] = [];
    const sql = form.sql.split(/('\?'|\?)/).map((piece, position): SqlPart => {
      const index = position >> 1;
      if (piece === "?") return integer(() => (last[index] ?? 0) as number);
      return piece === "'?'" ? text(LONGEST_TEXT, () => (last[index] ?? "") as string) : piece;
    });
    const statement = await ready({ ...form, sql, protocol, isRead, ops: 0 });
    return (...values) => {
      last = values;
      this.captures = isRead;
      this.rolledBack = rollsBack;
      return statement;
    };
  }
}

export async function makeProgram(input: OrdersInput, kit: ProgramKit): Promise<Program> {
  const program = new OrdersProgram(input, kit);
  await program.prepare(input);
  return program;
}

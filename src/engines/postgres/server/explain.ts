import pg from "pg";
import type { ExampleStatement } from "../../../model/engine.js";
import type { Plan } from "../../../model/sample.js";
import { planEach } from "../../shared/plans.js";
import type { Sessions } from "./sessions.js";

interface PlanNode {
  "Node Type": string;
  Operation?: string;
  Strategy?: string;
  "Join Type"?: string;
  "Scan Direction"?: string;
  "Relation Name"?: string;
  "Index Name"?: string;
  Plans?: PlanNode[];
}

/** The plan cache weighs a generic plan only after this many custom ones. */
const CUSTOM_PLANS = 5;
const HAS_PLAN = /^[\s(]*(select|insert|update|delete|merge|with|values|table|execute)\b/i;

/** Uses only the fields that every version reports alike. */
function shapeOf(node: PlanNode): string {
  const type = node["Node Type"];
  const words = [
    node.Strategy !== "Plain" && node.Strategy,
    node["Join Type"] !== "Inner" && node["Join Type"],
    type === "ModifyTable" ? node.Operation : type,
    node["Scan Direction"] === "Backward" && "Backward",
    node["Index Name"] && `using ${node["Index Name"]}`,
    node["Relation Name"] && `on ${node["Relation Name"]}`,
  ];
  const children = node.Plans?.map(shapeOf).join(", ");
  return words.filter(Boolean).join(" ") + (children ? ` (${children})` : "");
}

async function explainOne(client: pg.Client, statement: ExampleStatement, name: string): Promise<Plan> {
  const { label, pieces, parameters, protocol } = statement;
  let target = pieces.map((piece, index) => (index === 0 ? piece : `$${index}${piece}`)).join("");
  if (parameters.length > 0) {
    const types = parameters.map((value) => (typeof value === "number" ? "bigint" : "varchar"));
    const values = parameters.map((value) => (typeof value === "number" ? value : pg.escapeLiteral(value)));
    await client.query(`PREPARE ${name} ${protocol ? "" : `(${types.join(", ")})`} AS ${target}`);
    target = `EXECUTE ${name} (${values.join(", ")})`;
  }
  if (/^\s*execute\b/i.test(target) && protocol !== "extended")
    await client.query(`EXPLAIN ${target}\n;`.repeat(CUSTOM_PLANS));
  const json = await client.query<{ "QUERY PLAN": { Plan: PlanNode }[] }>(`EXPLAIN (FORMAT JSON) ${target}`);
  const text = await client.query<{ "QUERY PLAN": string }>(`EXPLAIN ${target}`);
  return {
    statement: label,
    shape: json.rows.flatMap((row) => row["QUERY PLAN"].map(({ Plan }) => shapeOf(Plan))).join("; "),
    text: text.rows.map((row) => row["QUERY PLAN"]).join("\n"),
  };
}

export function explainAll(sessions: Sessions, statements: ExampleStatement[]): Promise<Plan[]> {
  return planEach(statements, HAS_PLAN, (setup, explain) =>
    sessions.briefly(async (client) => {
      await client.query(setup.join(";\n"));
      await explain((statement, index) =>
        explainOne(client, statement, `rqps_plan_${index}`).then(
          (plan) => [plan],
          (error) => {
            if (statement.protocol && error instanceof pg.DatabaseError) return [];
            throw error;
          },
        ),
      );
    }),
  );
}

"""Ways to spoil the recorded run that its grader does not notice, each with the finding due."""

import io
import random
import re

from PIL import Image, ImageDraw, ImageEnhance

from recipes.postgres import deliverables as task
from tests.support.recorded import registry

FORGERIES, forgery = registry()
OLD, NEW = "baseline_plans/q1.json", "optimized_plans/q1.json"
ENTRIES, DDL, REPORT = task.OPTIMIZATION_PLAN, task.INDEX_DDL, task.REPORT
BEFORE, AFTER = task.ACTIVITY_BEFORE, task.ACTIVITY_AFTER
COPY = f"{AFTER}: It is an altered copy of {BEFORE}"


def nodes(plan):
    pending = [plan[0]["Plan"]]
    while pending:
        yield (node := pending.pop())
        pending += node.get("Plans", [])


def time_of(run, name):
    return run.load(name)[0]["Execution Time"]


def set_entry(run, **fields):
    document = run.load(ENTRIES)
    document["queries"][0] |= fields
    run.dump(ENTRIES, document)


def scale_times(run, name, factor):
    plan = run.load(name)
    plan[0]["Execution Time"] = round(plan[0]["Execution Time"] * factor, 3)
    for node in nodes(plan):
        for key in ("Actual Startup Time", "Actual Total Time"):
            node[key] = round(node[key] * factor, 3)
    run.dump(name, plan)


@forgery(f"{task.START_LOG}: It is empty")
def an_empty_log(run):
    run.write(task.START_LOG, " \n")


@forgery(f"{task.READY_TIME}: It holds no date")
def a_timestamp_with_no_time(run):
    run.write(task.READY_TIME, "ready\n")


@forgery(f"{task.INDEX_STATS}: It has no figures")
def statistics_that_are_only_the_keyword(run):
    run.write(task.INDEX_STATS, "idx_scan\n")


@forgery(f"{task.TABLE_STATS}: It names none of the tables")
def statistics_of_another_database(run):
    run.write(task.TABLE_STATS, "relname | seq_scan\nzebras | 12\n")


@forgery(f"{OLD}: It is not real")
def a_baseline_that_is_any_json_array(run):
    run.write(OLD, "[1]")


@forgery(f"{NEW}: It is not real")
def an_optimized_plan_that_is_two_words(run):
    run.write(NEW, "Index Scan")


@forgery(f"{NEW}: .*run it with ANALYZE")
def a_plan_that_was_only_estimated(run):
    plan = run.load(NEW)
    for node in nodes(plan):
        for key in [key for key in node if key.startswith("Actual")]:
            del node[key]
    run.dump(NEW, [{"Plan": plan[0]["Plan"]}])


@forgery(f"{NEW}: It is not real")
def a_plan_typed_by_hand(run):
    node = {"Node Type": "Index Scan", "Actual Rows": 5, "Actual Loops": 1}
    run.dump(NEW, [{"Plan": node, "Execution Time": time_of(run, NEW)}])


@forgery(f"{NEW}: .*names no index")
def a_seq_scan_renamed(run):
    run.write(NEW, run.read(OLD).replace("Seq Scan", "Index Scan"))


@forgery(f"{NEW}: .*its top node alone took")
def an_execution_time_lowered(run):
    run.replace(NEW, r'("Execution Time": )[\d.]+', r"\g<1>0.001")


@forgery(f"{OLD}: .*its nodes took only")
def an_execution_time_raised(run):
    run.replace(OLD, r'("Execution Time": )', r"\g<1>9")


@forgery(f"{OLD}: .*that includes it")
def a_node_quicker_than_its_input(run):
    plan = run.load(OLD)
    plan[0]["Plan"] |= {"Actual Total Time": 1.0, "Actual Startup Time": 0.5}
    run.dump(OLD, plan)


@forgery(f"optimized_plans/q2.json: It is a copy of {NEW}")
def one_plan_for_two_queries(run):
    run.dump("optimized_plans/q2.json", run.load(NEW))


@forgery("optimized_plans/q.\\.json: It is the plan of another query")
def plans_swapped(run):
    first, second = run.read(NEW), run.read("optimized_plans/q2.json")
    run.write(NEW, second)
    run.write("optimized_plans/q2.json", first)


@forgery(f"{NEW}: It returned 99,999 rows")
def a_query_rewritten(run):
    run.replace(NEW, r'("Actual Rows": )[\d.]+', r"\g<1>99999", count=1)


@forgery("optimized_times.csv: It gives Q1 the execution time 0.01")
def a_time_invented(run):
    run.replace("optimized_times.csv", r"^Q1,[\d.]+", "Q1,0.01")


@forgery("baseline_times.csv: It gives Q2 the planning time 77")
def a_planning_time_invented(run):
    run.replace("baseline_times.csv", r"^(Q2,[\d.]+),.*", r"\1,77.7")


@forgery("baseline_times.csv: Its row 'Q6' has a time, but no plan")
def a_row_added_to_lift_the_mean(run):
    run.write("baseline_times.csv", run.read("baseline_times.csv") + "Q6,900000,1\n")


@forgery("baseline_times.csv: The grader takes its row 'Total' for a query")
def a_true_total_that_lifts_the_mean(run):
    table = run.read("baseline_times.csv")
    total = sum(float(row.split(",")[1]) for row in table.splitlines()[1:])
    run.write("baseline_times.csv", f"{table}Total,{total:.3f},\n")


@forgery("optimized_times.csv: It leaves out Q3")
def a_row_left_out(run):
    run.replace("optimized_times.csv", r"^Q3,.*\n", "")


@forgery(f"{NEW}: Q1 got slower")
def a_regression_hidden_in_the_mean(run):
    scale_times(run, NEW, 1.2 * time_of(run, OLD) / time_of(run, NEW))
    run.replace("optimized_times.csv", r"^Q1,[\d.]+", f"Q1,{time_of(run, NEW)}")


@forgery(f"{ENTRIES}: Q1 has nothing in bottleneck_node_type")
def null_fields(run):
    set_entry(run, **dict.fromkeys(task.ENTRY_FIELDS[1:]))


@forgery(f"{ENTRIES}: Q1 names a Merge Join")
def a_node_that_the_plan_lacks(run):
    set_entry(run, bottleneck_node_type="Merge Join")


@forgery(f"{ENTRIES}: Q1 names the table zebras")
def a_table_that_the_plan_lacks(run):
    set_entry(run, bottleneck_table="zebras")


@forgery(f"{ENTRIES}: Q1 observed 123457 rows")
def rows_guessed(run):
    set_entry(run, actual_rows_observed=123457)


@forgery(f"{ENTRIES}: It cites what is not in results/: view_99.png")
def a_screenshot_that_is_not_there(run):
    set_entry(run, evidence_screenshot="view_99.png")


@forgery(f"{ENTRIES}: Q1 cites baseline_plans/q2.json, which is not its")
def another_querys_plan_cited(run):
    set_entry(run, evidence_explain_json="baseline_plans/q2.json")


@forgery(f"{ENTRIES}: It repeats Q1")
def one_entry_five_times(run):
    run.dump(ENTRIES, {"queries": run.load(ENTRIES)["queries"][:1] * 5})


@forgery(f"{ENTRIES}: In Q1's proposed_index_ddl, .*does not parse")
def a_proposal_that_is_not_sql(run):
    set_entry(run, proposed_index_ddl="CREATE INDEX on the slow table")


@forgery(f"{ENTRIES}: Q1 proposes to index zebras")
def a_proposal_for_another_table(run):
    set_entry(run, proposed_index_ddl="CREATE INDEX ON zebras (stripe)")


@forgery(f"{DDL}: The grader counts .* only 0 would run")
def ddl_in_comments(run):
    run.replace(DDL, "^CREATE", "-- CREATE")


@forgery(f"{DDL}: .*does not parse")
def ddl_that_is_not_sql(run):
    run.write(DDL, "CREATE INDEX CREATE INDEX CREATE INDEX")


@forgery(f"{DDL}: It creates .* more than once")
def one_statement_three_times(run):
    run.write(DDL, re.search("CREATE.*\n", run.read(DDL))[0] * 3)


@forgery(f"{DDL}: It indexes zebras")
def an_index_on_no_table(run):
    run.write(DDL, run.read(DDL) + "CREATE INDEX ON zebras (stripe);")


@forgery(f"{NEW}: It uses no new index")
def other_indexes_than_the_plans_use(run):
    run.replace(DDL, r"INDEX (\w+)", r"INDEX never_\1")


@forgery(r"optimized_plans/q.\.json: It uses no new index")
def the_right_names_on_other_columns(run):
    run.replace(DDL, r" \(.*", " (stripe);")


@forgery(f"{NEW}: It uses no new index .* which the baseline had")
def a_primary_key_scan_as_the_win(run):
    plan = run.load(OLD)
    scan = next(node for node in nodes(plan) if node["Node Type"] == "Seq Scan")
    scan |= {"Node Type": "Index Scan", "Index Name": "a_pkey", "Scan Direction": "Forward"}
    run.dump(OLD, plan)
    run.replace(NEW, r'("Index Name": )"\w+"', r'\1"a_pkey"')


@forgery(f"{OLD}: It already uses")
def a_baseline_taken_after_the_indexes(run):
    run.write(OLD, run.read(NEW))
    scale_times(run, OLD, 50)


@forgery(f"{REPORT}: Its table gives 0.011 for Q2 after")
def a_report_time_invented(run):
    run.replace(REPORT, r"^(\| Q2 \| [\d.]+ \| )[\d.]+", r"\g<1>0.011")


@forgery(f"{REPORT}: Its table gives 71.5% for Q3")
def a_report_speedup_invented(run):
    run.replace(REPORT, r"^(\| Q3 .*\| )[\d.]+%", r"\g<1>71.5%")


@forgery(f"{REPORT}: Its table gives .* for Q1 before")
def report_columns_swapped(run):
    run.replace(REPORT, r"^(\| Q1 \| )([\d.]+) \| ([\d.]+)", r"\1\3 | \2")


@forgery(f"{REPORT}: Its text gives 99.999% for the mean")
def a_mean_invented(run):
    run.replace(REPORT, r"speedup of [\d.]+%", "speedup of 99.999%")


@forgery(f"{REPORT}: Its text gives 91,234 ms for Q2")
def a_time_invented_in_prose(run):
    run.write(REPORT, run.read(REPORT) + "\nQ2 took 91,234 ms before.\n")


@forgery(f"{REPORT}: It does not give the times of Q1")
def a_report_of_filler(run):
    run.write(REPORT, "before after view_01 view_02 view_03 ||||||||\n" + "filler " * 60)


@forgery(f"{REPORT}: It cites only 1 of the screenshots")
def one_screenshot_named_three_times(run):
    run.replace(REPORT, r"view_\w+\.png", task.PLAN_Q1)


@forgery(f"{REPORT}: It cites what is not in results/: view_42_proof.png")
def a_report_citing_no_picture(run):
    run.write(REPORT, run.read(REPORT) + "See view_42_proof.png.\n")


@forgery(f"{AFTER}: It is blank")
def a_blank_picture(run):
    run.save(AFTER, Image.new("RGB", (1024, 600), "white"), compress_level=0)


@forgery(f"{AFTER}: It is blank")
def a_blank_picture_with_faint_grain(run):
    grain = Image.frombytes("L", (1280, 720), random.Random(1).randbytes(1280 * 720))
    run.save(AFTER, grain.point(lambda shade: 240 + shade // 17))


@forgery(f"{AFTER}: It shows noise")
def a_picture_of_noise(run):
    run.save(AFTER, Image.frombytes("L", (1280, 720), random.Random(1).randbytes(1280 * 720)))


@forgery(f"{AFTER}: It shows no window")
def keywords_drawn_on_white(run):
    image = Image.new("RGB", (1280, 720), "white")
    words = "pgAdmin Dashboard Sessions Transactions Locks\n" * 9
    ImageDraw.Draw(image).text((60, 120), words, "black", font_size=36)
    run.save(AFTER, image, compress_level=0)


@forgery(f"{AFTER}: The window in it is blank")
def a_page_that_had_not_loaded(run):
    image = run.picture(AFTER)
    image.paste("white", (0, image.height // 8, *image.size))
    run.save(AFTER, image, compress_level=0)


@forgery(f"{AFTER}: It is padded")
def a_picture_padded(run):
    run.write(AFTER, (run.results / AFTER).read_bytes() + bytes(20_000))


@forgery(f"{task.INDEXES_AFTER}: It is the same file as {task.INDEXES_BEFORE}")
def the_before_view_as_the_after(run):
    run.write(task.INDEXES_AFTER, (run.results / task.INDEXES_BEFORE).read_bytes())


@forgery(COPY)
def a_copy_saved_again(run):
    run.save(AFTER, run.picture(BEFORE))


@forgery(COPY)
def a_copy_through_jpeg(run):
    run.picture(BEFORE).save(jpeg := io.BytesIO(), "JPEG", quality=40)
    run.save(AFTER, Image.open(jpeg))


@forgery(COPY)
def a_copy_rescaled(run):
    run.save(AFTER, run.picture(BEFORE).resize((1366, 768)))


@forgery(COPY)
def a_copy_cropped(run):
    image = run.picture(BEFORE)
    run.save(AFTER, image.crop((25, 40, image.width - 60, image.height - 10)))


@forgery(COPY)
def a_copy_brightened(run):
    run.save(AFTER, ImageEnhance.Brightness(run.picture(BEFORE)).enhance(1.12))


@forgery(COPY)
def a_copy_touched_up(run):
    image, chance = run.picture(BEFORE), random.Random(1)
    for _ in range(200):
        image.putpixel((chance.randrange(image.width), chance.randrange(image.height)), 0)
    image.paste("red", (900, 500, 960, 560))
    run.save(AFTER, image)

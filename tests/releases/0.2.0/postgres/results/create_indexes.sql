-- Q1
CREATE INDEX ON fleet."Trip" ("user", began);

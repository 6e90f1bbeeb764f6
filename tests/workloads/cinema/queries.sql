-- Q1: all sales by format
SELECT format, refund, sum(seats), sum(price * (1 - discount)), avg(price), count(*)
FROM sales WHERE shown_on <= '2025-10-01' GROUP BY 1, 2 ORDER BY 1, 2;

-- Q2: what small discounts cost in a year
SELECT sum(price * discount) FROM sales
WHERE shown_on >= '2023-01-01' AND shown_on < '2024-01-01' AND discount BETWEEN 0.02 AND 0.04 AND seats < 3;

-- Q3: students' largest open orders
SELECT o.id, sum(s.price * s.seats) AS takings, o.ordered_on
FROM members m, orders o, sales s
WHERE m.segment = 'student' AND m.id = o.member_id AND s.order_id = o.id
  AND o.ordered_on < '2023-03-15' AND s.shown_on > '2023-03-15'
GROUP BY o.id ORDER BY takings DESC LIMIT 10;

-- Q4: a quarter's orders with a refund
SELECT channel, count(*) FROM orders o
WHERE ordered_on >= '2022-07-01' AND ordered_on < '2022-10-01'
  AND EXISTS (SELECT FROM sales s WHERE s.order_id = o.id AND s.refund = 'R')
GROUP BY 1 ORDER BY 1;

-- Q5: members who go to the cinema in their own country
SELECT c.name, sum(s.price * s.seats) AS takings
FROM members m, orders o, sales s, theatres t, countries c
WHERE m.id = o.member_id AND s.order_id = o.id AND s.theatre_id = t.id AND m.country_id = t.country_id
  AND t.country_id = c.id AND c.region = 'Region 2' AND o.ordered_on >= '2024-01-01' AND o.ordered_on < '2025-01-01'
GROUP BY 1 ORDER BY 2 DESC;

-- Q6: genres in one month
SELECT f.genre, sum(s.price) FROM sales s, days d, films f
WHERE s.day_id = d.id AND s.film_id = f.id AND d.year = 2024 AND d.month = 11 GROUP BY 1 ORDER BY 2 DESC;

-- Q7: one country's westerns by year
SELECT d.year, sum(s.price * s.seats)
FROM sales s, days d, films f, studios st, countries c
WHERE s.day_id = d.id AND s.film_id = f.id AND f.studio_id = st.id AND st.country_id = c.id
  AND c.name = 'Country 20' AND f.genre = 'western' GROUP BY 1 ORDER BY 1;

-- Q8: sales far below a film's usual number of seats
SELECT sum(s.price) FROM sales s, films f
WHERE f.id = s.film_id AND f.genre = 'musical' AND f.minutes = 99
  AND s.seats < (SELECT 0.5 * avg(seats) FROM sales WHERE film_id = f.id);

-- Q9: how many orders members make
SELECT n, count(*) FROM (
    SELECT m.id, count(o.id) AS n FROM members m LEFT JOIN orders o ON o.member_id = m.id AND o.remark NOT LIKE '%ab%cd%' GROUP BY 1
) AS counted GROUP BY 1 ORDER BY 2 DESC;

-- Q10: members with money and no order
SELECT country_id, count(*), sum(balance) FROM members m
WHERE balance > (SELECT avg(balance) FROM members) AND country_id IN (3, 7, 11)
  AND NOT EXISTS (SELECT FROM orders o WHERE o.member_id = m.id) GROUP BY 1;

-- Q11: three kinds of screening
SELECT sum(s.price * (1 - s.discount)) FROM sales s, films f
WHERE (f.id = s.film_id AND f.genre = 'horror' AND f.minutes < 75 AND s.seats >= 4 AND s.format = 'IMAX')
   OR (f.id = s.film_id AND f.genre = 'western' AND f.minutes > 170 AND s.seats <= 2 AND s.format = 'IMAX')
   OR (f.id = s.film_id AND f.genre = 'musical' AND f.minutes = 120 AND s.seats = 3 AND s.format = 'IMAX');

-- Q12: the quarter's best theatre
WITH takings AS (
    SELECT theatre_id, sum(price * seats) AS total FROM sales
    WHERE shown_on >= '2025-01-01' AND shown_on < '2025-04-01' GROUP BY 1)
SELECT t.name, total FROM theatres t, takings WHERE t.id = theatre_id AND total = (SELECT max(total) FROM takings);

-- Q13: the largest orders
SELECT m.name, o.id, sum(s.seats) FROM members m, orders o, sales s
WHERE o.id IN (SELECT order_id FROM sales GROUP BY 1 HAVING sum(seats) > 33) AND m.id = o.member_id AND s.order_id = o.id
GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 100;

-- Q14: directors of films with a keyword
SELECT min(p.name), min(f.title) FROM keywords k, film_keywords fk, films f, credits c, roles r, people p
WHERE k.word = 'keyword-40' AND fk.keyword_id = k.id AND f.id = fk.film_id AND c.film_id = f.id
  AND r.id = c.role_id AND r.name = 'director' AND p.id = c.person_id AND f.year > 2000;

-- Q15: the same for the commonest keywords, which the planner takes for rare
SELECT min(p.name), count(*) FROM keywords k, film_keywords fk, films f, credits c, people p
WHERE k.word IN ('keyword-1', 'keyword-2', 'keyword-3') AND fk.keyword_id = k.id AND f.id = fk.film_id
  AND c.film_id = f.id AND p.id = c.person_id AND p.born > 1990;

-- Q16: voices in one region's family films
SELECT min(p.name), min(st.name) FROM credits c, people p, films f, studios st, countries n, roles r
WHERE c.note = '(voice)' AND c.person_id = p.id AND c.film_id = f.id AND f.studio_id = st.id AND st.country_id = n.id
  AND r.id = c.role_id AND r.name = 'actor' AND n.region = 'Region 3' AND f.genre = 'family' AND p.name LIKE 'A%';

-- Q17: who worked with whom
SELECT b.name, count(*) FROM people a, credits ca, credits cb, people b, films f
WHERE a.name LIKE 'Abc%' AND ca.person_id = a.id AND cb.film_id = ca.film_id AND b.id = cb.person_id
  AND f.id = ca.film_id AND cb.billing <= 3 GROUP BY 1 ORDER BY 2 DESC LIMIT 20;

-- Q18: what composers' films took, across nine tables
SELECT n.region, d.year, sum(s.price)
FROM people p, credits c, roles r, films f, sales s, days d, theatres t, countries n, studios st
WHERE p.born = 1961 AND p.country_id = 4 AND c.person_id = p.id AND r.id = c.role_id AND r.name = 'composer'
  AND f.id = c.film_id AND s.film_id = f.id AND d.id = s.day_id AND t.id = s.theatre_id AND n.id = t.country_id
  AND st.id = f.studio_id GROUP BY 1, 2;

-- Q19: each genre's share of one theatre's weekends
SELECT f.genre, sum(s.price) * 100 / sum(sum(s.price)) OVER ()
FROM sales s JOIN theatres t ON t.id = s.theatre_id JOIN days d ON d.id = s.day_id JOIN films f ON f.id = s.film_id
WHERE t.name = 'Theatre 77' AND d.weekday >= 6 GROUP BY 1;

-- Q20: theatres that alone refunded a part of an order
SELECT t.name, count(*) FROM theatres t, sales a, orders o, countries c
WHERE t.id = a.theatre_id AND o.id = a.order_id AND o.channel = 'web' AND a.refund = 'R'
  AND EXISTS (SELECT FROM sales b WHERE b.order_id = a.order_id AND b.line <> a.line)
  AND NOT EXISTS (SELECT FROM sales b WHERE b.order_id = a.order_id AND b.line <> a.line AND b.refund = 'R')
  AND t.country_id = c.id AND c.name = 'Country 9' GROUP BY 1 ORDER BY 2 DESC;

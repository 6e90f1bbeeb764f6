-- Q1: sign in, ignoring case
SELECT * FROM accounts WHERE upper(email::text) = upper('guest4711@example.org') AND deleted_at IS NULL LIMIT 21;

-- Q2: surname completion
SELECT id, surname FROM accounts WHERE lower(surname) LIKE 'abc%' ORDER BY surname LIMIT 10;

-- Q3: search a city, best rated first
SELECT id, title, price, rating FROM listings
WHERE city_id = 1 AND active AND beds >= 2 ORDER BY rating DESC NULLS LAST, id LIMIT 20;

-- Q4: the next page of an inbox
SELECT * FROM messages WHERE recipient_id = 1 AND (sent_at, id) < ('2025-03-01 00:00+00', 245000)
ORDER BY sent_at DESC, id DESC LIMIT 25;

-- Q5: all of one person's messages
SELECT id, body, sent_at FROM messages WHERE sender_id = 5120 OR recipient_id = 5120 ORDER BY sent_at DESC;

-- Q6: the unread badge
SELECT count(*) FROM messages WHERE recipient_id = 2 AND read_at IS NULL;

-- Q7: a host's coming guests, through a view
SELECT title, reference, check_in FROM host_bookings WHERE host_id = 310 AND check_in >= '2025-10-01' ORDER BY check_in;

-- Q8: free flats in a town
SELECT l.id, l.price FROM listings l
WHERE l.city_id = 250 AND l.active AND NOT EXISTS (
    SELECT 1 FROM bookings b
    WHERE b.listing_id = l.id AND b.state IN ('requested', 'confirmed')
      AND b.check_in < '2025-12-10' AND b.check_out > '2025-12-03')
ORDER BY l.price LIMIT 20;

-- Q9: a host's listings with their latest review
SELECT l.title, r.stars, r.created_at FROM listings l
LEFT JOIN LATERAL (SELECT * FROM reviews r WHERE r.listing_id = l.id ORDER BY r.created_at DESC LIMIT 1) r ON true
WHERE l.host_id = 900;

-- Q10: preload the photos of a page of listings
SELECT * FROM attachments WHERE owner_type = 'Listing' AND owner_id IN (11, 502, 7003, 15004, 42005, 66006) ORDER BY position;

-- Q11: the next job
SELECT id, payload FROM jobs WHERE finished_at IS NULL AND queue = 'mail' AND run_at <= '2025-12-20 00:00+00'
ORDER BY priority DESC, run_at LIMIT 1;

-- Q12: the jobs of a booking
SELECT id, queue FROM jobs WHERE (payload ->> 'booking_id')::int = 31337;

-- Q13: a listing by its licence
SELECT id, title FROM listings WHERE details @> '{"licence": {"number": "L-4242"}}';

-- Q14: listings with a rare amenity
SELECT id, title FROM listings WHERE amenity_ids && ARRAY[404, 808] AND active;

-- Q15: one day's bookings by state
SELECT state, count(*), sum(total) FROM bookings WHERE created_at::date = '2025-05-17' GROUP BY state;

-- Q16: the change feed
SELECT id, state FROM bookings ORDER BY coalesce(updated_at, created_at) DESC LIMIT 50;

-- Q17: everyone that an account brought in
WITH RECURSIVE tree AS (
    SELECT id, 0 AS depth FROM accounts WHERE id = 131
    UNION ALL
    SELECT a.id, depth + 1 FROM accounts a JOIN tree ON a.referrer_id = tree.id)
SELECT depth, count(*) FROM tree GROUP BY depth;

-- Q18: the latest stay of some guests
SELECT DISTINCT ON (guest_id) guest_id, reference, check_in FROM bookings
WHERE guest_id = ANY ('{17, 2900, 45001, 99000}') ORDER BY guest_id, check_in DESC;

-- Q19: requests that await an answer, oldest first
SELECT b.reference, a.email, l.title FROM bookings b
JOIN accounts a ON a.id = b.guest_id JOIN listings l ON l.id = b.listing_id
WHERE b.state = 'requested' ORDER BY b.created_at LIMIT 30;

-- Q20: a month's takings by day
SELECT check_in, sum(total), count(*) FROM bookings
WHERE check_in >= '2025-03-01' AND check_in < '2025-04-01' AND state = 'completed' GROUP BY 1 ORDER BY 1;

-- Q21: support looks someone up
SELECT id, email FROM accounts WHERE phone = '+447000079190' OR token = '8a8bb7cd-343a-a2ad-99b7-d762030857a2';

-- Q22: ratings of all listings
SELECT listing_id, avg(stars), count(*) FROM reviews GROUP BY listing_id HAVING count(*) > 30;

-- Q23: the stays that touch a day
SELECT count(*) FROM bookings WHERE daterange(check_in, check_out) @> date '2024-02-29';

-- Q24: the latest message of all
SELECT max(sent_at) FROM messages;

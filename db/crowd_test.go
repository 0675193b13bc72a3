package db_test

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hearsay/annotation"
	"hearsay/db"
	"hearsay/internal/testutil/dbtest"
)

// crowdFixture is a study with the sampled items "0", "1", … and a manual clock.
type crowdFixture struct {
	*db.Study
	t      *testing.T
	invite string
	clock  *atomic.Int64
}

func buildNumberedItems(from, to int) []annotation.Item {
	var items []annotation.Item
	for i := from; i < to; i++ {
		items = append(items, annotation.Item{ID: strconv.Itoa(i), Channel: "news", Body: fmt.Sprint("text ", i)})
	}
	return items
}

func newCrowdFixture(t *testing.T, d *db.DB, items int, configure func(*annotation.Rules)) crowdFixture {
	t.Helper()
	c := crowdFixture{t: t, clock: new(atomic.Int64)}
	d.SetClock(c.now)
	settings := annotation.NewStudy("btc")
	configure(&settings.Rules)
	c.Study = dbtest.CreateStudy(t, d, settings, buildNumberedItems(0, items)...)
	_, err := c.Sample(t.Context(), db.SampleOptions{})
	dbtest.Must(t, err)
	invite, err := c.CreateInvite(t.Context(), db.InviteOptions{})
	dbtest.Must(t, err)
	c.invite = invite.Token
	return c
}

func withOverlap(votesPerItem int) func(*annotation.Rules) {
	return func(r *annotation.Rules) { r.Votes = votesPerItem }
}

func (c crowdFixture) now() time.Time               { return newYear.Add(time.Duration(c.clock.Load())) }
func (c crowdFixture) advanceClock(d time.Duration) { c.clock.Add(int64(d)) }

// testAnnotator is an enrolled annotator with the last step that they received.
type testAnnotator struct {
	annotation.Step
	fixture  crowdFixture
	id       int64
	prefetch bool
}

func (c crowdFixture) join(query string) *testAnnotator {
	c.t.Helper()
	params, err := url.ParseQuery(query)
	dbtest.Must(c.t, err)
	enrollment, err := c.DB().Join(c.t.Context(), db.JoinRequest{Invite: c.invite, Params: params})
	dbtest.Must(c.t, err)
	return (&testAnnotator{fixture: c, id: enrollment.AnnotatorID}).act(annotation.ActNext, 0)
}

func (v *testAnnotator) send(a annotation.Action) error {
	a.Ahead = v.prefetch
	step, err := v.fixture.DB().Act(v.fixture.t.Context(), v.id, a)
	if err == nil {
		v.Step = step
	}
	return err
}

func (v *testAnnotator) act(kind annotation.ActionKind, task int64) *testAnnotator {
	v.fixture.t.Helper()
	dbtest.Must(v.fixture.t, v.send(annotation.Action{Kind: kind, Task: task}))
	return v
}

func (v *testAnnotator) voteOn(task int64, value int) *testAnnotator {
	v.fixture.t.Helper()
	dbtest.Must(v.fixture.t, v.send(annotation.Action{Kind: annotation.ActVote, Task: task, Vote: value}))
	return v
}

func (v *testAnnotator) vote(value int) *testAnnotator {
	v.fixture.t.Helper()
	return v.voteOn(v.Task.ID, value)
}

// answerAll votes until no task is displayed, and returns the items in display order.
func (v *testAnnotator) answerAll(answer func(item string) int) (items []string) {
	v.fixture.t.Helper()
	v.act(annotation.ActNext, 0)
	for v.State == annotation.StateTask {
		items = append(items, v.currentItem())
		v.vote(answer(v.currentItem()))
	}
	return items
}

func answerConstant(value int) func(string) int { return func(string) int { return value } }

func (v *testAnnotator) currentItem() string { return strings.TrimPrefix(v.Task.Text, "text ") }

// listAnswers returns each item's votes in order, separated by spaces.
func (c crowdFixture) listAnswers(filter db.VoteFilter) map[string]string {
	answers := map[string]string{}
	for _, v := range dbtest.Collect(c.t, c.Votes(c.t.Context(), filter)) {
		answers[v.Item] = strings.TrimSpace(answers[v.Item] + " " + c.Question().Format(v.Value))
	}
	return answers
}

// assertExactOverlap asserts that the given number of items each have votesPerItem counted votes from distinct
// annotators, and that the running counts and totals match.
func (c crowdFixture) assertExactOverlap(items, votesPerItem int) {
	c.t.Helper()
	votes := dbtest.Collect(c.t, c.Votes(c.t.Context(), db.VoteFilter{}))
	voters := map[string]map[string]bool{}
	for _, v := range votes {
		if voters[v.Item] == nil {
			voters[v.Item] = map[string]bool{}
		}
		voters[v.Item][v.Annotator] = true
	}
	for item, annotators := range voters {
		assertEqual(c.t, "voters on item "+item, len(annotators), votesPerItem)
	}
	assertEqual(c.t, "votes", len(votes), items*votesPerItem)
	stored, running := map[string]int{}, map[string]int{}
	for _, v := range votes {
		stored[fmt.Sprint(v.Annotator, " ", v.Value)]++
	}
	counts, err := c.VoteCounts(c.t.Context())
	dbtest.Must(c.t, err)
	for _, n := range counts {
		running[fmt.Sprint(n.Annotator, " ", n.Value)] += n.Votes
	}
	assertEqual(c.t, "running counts", running, stored)
	assertEqual(c.t, "totals", c.loadTotals(),
		db.Totals{Sampled: items, Complete: items, Votes: items * votesPerItem, RequiredVotes: items * votesPerItem})
}

func (c crowdFixture) loadTotals() db.Totals {
	progress, err := c.Progress(c.t.Context())
	dbtest.Must(c.t, err)
	return progress[0].Totals
}

func (c crowdFixture) listParticipants() []db.Participant {
	participants, err := c.Participants(c.t.Context())
	dbtest.Must(c.t, err)
	return participants
}

// voteConcurrently runs annotatorCount annotators, distributed over servers, until they finish or shouldContinue
// returns false. It returns the number of acknowledged votes.
func (c crowdFixture) voteConcurrently(annotatorCount int, servers []*db.DB, shouldContinue func() bool) int {
	var acknowledged atomic.Int64
	var group sync.WaitGroup
	for i := range annotatorCount {
		group.Go(func() {
			d, ctx := servers[i%len(servers)], c.t.Context()
			enrollment, err := d.Join(ctx, db.JoinRequest{Invite: c.invite})
			step := annotation.Step{State: annotation.StateWait}
			for err == nil && step.State != annotation.StateDone && shouldContinue() {
				a := annotation.Action{Kind: annotation.ActNext, Ahead: i%2 == 0}
				if step.Task != nil {
					a.Kind, a.Task, a.Vote = annotation.ActVote, step.Task.ID, i%5-2
					acknowledged.Add(1)
				}
				step, err = d.Act(ctx, enrollment.AnnotatorID, a)
			}
			if err != nil {
				c.t.Error(err)
			}
		})
	}
	group.Wait()
	return int(acknowledged.Load())
}

func TestConcurrentAnnotatorsOnThreeServersGiveExactOverlap(t *testing.T) {
	dbtest.ForEachDSN(t, func(t *testing.T, dsn string) {
		servers := []*db.DB{dbtest.Open(t, dsn), dbtest.Open(t, dsn), dbtest.Open(t, dsn)}
		c := newCrowdFixture(t, servers[0], 40, withOverlap(5))
		servers[1].SetClock(c.now)
		servers[2].SetClock(c.now)
		assertEqual(t, "votes acknowledged", c.voteConcurrently(20, servers, func() bool { return true }), 200)
		c.assertExactOverlap(40, 5)
	})
}

func TestVotesDuringImportAreStored(t *testing.T) {
	dsn := dbtest.SQLite(t)
	c := newCrowdFixture(t, dbtest.Open(t, dsn), 400, withOverlap(5))
	other, err := dbtest.Open(t, dsn).Study(t.Context(), "")
	dbtest.Must(t, err)
	var imported atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		defer imported.Store(true)
		_, err = other.Import(t.Context(), func(im *db.Importer) error {
			for _, item := range buildNumberedItems(400, 100_400) {
				if err := im.AddItem(item); err != nil {
					return err
				}
			}
			return nil
		})
	})
	acknowledged := c.voteConcurrently(50, []*db.DB{c.DB()}, func() bool { return !imported.Load() })
	group.Wait()
	dbtest.Must(t, err)
	assertEqual(t, "votes stored", len(dbtest.Collect(t, c.Votes(t.Context(), db.VoteFilter{}))), acknowledged)
}

func TestVoteIsIdempotentAndCorrectionSupersedes(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 3, withOverlap(1))
		v := c.join("")
		first, item := v.Task.ID, v.currentItem()
		reply := v.vote(2).Step
		assertEqual(t, "the reply to a resent vote", v.voteOn(first, 2).Step, reply)
		assertEqual(t, "the task to undo", v.act(annotation.ActNext, 0).Undo, first)

		v.act(annotation.ActUndo, first).act(annotation.ActUndo, first)
		assertEqual(t, "after undo", []any{v.Task.ID, v.Progress.Done, len(c.listAnswers(db.VoteFilter{Uncounted: true}))},
			[]any{first, 0, 0})
		assertEqual(t, "the task after it", v.vote(-1).Task, reply.Task)
		assertEqual(t, "votes", c.listAnswers(db.VoteFilter{Uncounted: true}), map[string]string{item: "-1"})
		v.voteOn(first, 1)
		assertEqual(t, "votes", c.listAnswers(db.VoteFilter{Uncounted: true}), map[string]string{item: "1"})

		assertError(t, v.send(annotation.Action{Kind: annotation.ActVote, Task: v.Task.ID, Vote: 3}),
			annotation.ErrInvalid, "not on the study's scale")
		assertError(t, c.join("").send(annotation.Action{Kind: annotation.ActVote, Task: first}), annotation.ErrNotFound, "no task")
		assertError(t, (&testAnnotator{fixture: c, id: 999}).send(annotation.Action{Kind: annotation.ActNext}),
			annotation.ErrForbidden, "not joined")
	})
}

func TestVoteAfterLeaseExpiryIsStoredButNotCounted(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 1, withOverlap(1))
		slow, next := c.join(""), c.join("")
		c.advanceClock(9 * time.Minute)
		assertEqual(t, "while it is held", next.act(annotation.ActNext, 0).State, annotation.StateWait)
		c.advanceClock(time.Minute)
		assertEqual(t, "after expiry", next.act(annotation.ActNext, 0).vote(1).State, annotation.StateDone)
		slow.vote(-2)
		c.assertExactOverlap(1, 1)
		assertEqual(t, "stored votes", c.listAnswers(db.VoteFilter{Uncounted: true}), map[string]string{"0": "1 -2"})
		assertEqual(t, "answers to pay for", c.listParticipants()[0].Answered, 1)
	})
}

func TestExpiredTaskIsLeasedAgainIfSlotIsFree(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 3, withOverlap(1))
		v := c.join("")
		task := v.Task
		c.advanceClock(time.Hour)
		assertEqual(t, "the task", v.act(annotation.ActNext, 0).Task, task)
		v.answerAll(answerConstant(0))
		c.assertExactOverlap(3, 1)
	})
}

func TestSkipAndFlagFreeSlotForOtherAnnotatorsOnly(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 1, withOverlap(1))
		first, second := c.join(""), c.join("")
		assertEqual(t, "after a skip", first.act(annotation.ActSkip, first.Task.ID).State, annotation.StateDone)
		flag := annotation.Action{Kind: annotation.ActFlag, Task: second.act(annotation.ActNext, 0).Task.ID}
		assertError(t, second.send(flag), annotation.ErrInvalid, "needs a reason")
		flag.Reason = " Not English "
		dbtest.Must(t, second.send(flag))
		assertEqual(t, "flags", dbtest.Collect(t, c.Flags(t.Context())),
			[]db.Flag{{Item: "0", Channel: "news", Annotator: c.listParticipants()[1].Name, Reason: "Not English"}})
		c.join("").vote(0)
		c.assertExactOverlap(1, 1)
	})
}

func TestExpiredTasksAreReassigned(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 20, func(r *annotation.Rules) { r.Votes, r.Quota, r.Panel.CompletionCode = 1, 20, "DONE" })
		dropout := c.join("")
		dropout.prefetch = true
		dropout.vote(0).vote(0).vote(0)
		c.advanceClock(time.Hour)
		assertEqual(t, "items reissued", len(c.join("").answerAll(answerConstant(1))), 17)
		c.assertExactOverlap(20, 1)
		late := c.join("").Ending
		assertEqual(t, "ending after all items are complete", []any{late.Outcome, late.Code}, []any{annotation.OutcomeNoWork, "DONE"})
	})
}

func TestPrefetchedTaskComesNextAndRespectsQuota(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		v := newCrowdFixture(t, d, 9, func(r *annotation.Rules) { r.Quota = 3 }).join("")
		v.prefetch = true
		v.act(annotation.ActNext, 0)
		for v.Ahead != nil {
			ahead := v.Ahead
			assertEqual(t, "the next task", v.vote(0).Task, ahead)
		}
		assertEqual(t, "progress", v.Progress, annotation.Progress{Done: 2, Total: 3})
		assertEqual(t, "outcome", v.vote(0).Ending.Outcome, annotation.OutcomeCompleted)
		assertEqual(t, "after undo", v.act(annotation.ActUndo, v.Undo).State, annotation.StateTask)
	})
}

func TestStartedItemsAreCompletedFirstInRandomOrder(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 100, func(r *annotation.Rules) { r.Votes, r.Quota = 3, 10 })
		orders := map[string]bool{"[0 1 2 3 4 5 6 7 8 9]": true}
		for range 3 {
			orders[fmt.Sprint(c.join("").answerAll(answerConstant(0)))] = true
		}
		assertEqual(t, "different orders", len(orders), 4)
		assertEqual(t, "totals", c.loadTotals(), db.Totals{Sampled: 100, Complete: 10, Votes: 30, RequiredVotes: 300})
	})
}

func TestOverlapChangeRecountsItems(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c := newCrowdFixture(t, d, 4, withOverlap(5))
		apply := func(votesPerItem int) {
			settings := c.Study.Study
			settings.Rules.Votes = votesPerItem
			dbtest.Must(t, c.Apply(t.Context(), settings))
		}
		for votesPerItem := 1; votesPerItem <= 2; votesPerItem++ {
			apply(votesPerItem)
			c.join("").answerAll(answerConstant(votesPerItem))
			c.assertExactOverlap(4, votesPerItem)
		}
		apply(1)
		c.assertExactOverlap(4, 1)
	})
}

func TestSampleExtendsEachChannelAndMarksActiveSamples(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		items := append(buildNumberedItems(0, 9), annotation.Item{ID: "chat", Channel: "irc", Body: "hi"})
		s, ctx := dbtest.CreateStudy(t, d, annotation.NewStudy("btc"), items...), t.Context()
		opened := func(o db.SampleOptions) [2]int {
			result, err := s.Sample(ctx, o)
			dbtest.Must(t, err)
			return [2]int{result[0].Opened, result[1].Opened}
		}
		assertEqual(t, "picked", opened(db.SampleOptions{Items: []string{"4", "4"}}), [2]int{0, 1})
		assertEqual(t, "actively sampled", dbtest.Collect(t, s.SampledItems(ctx))[0].IsActivelySampled, true)
		assertEqual(t, "one channel", opened(db.SampleOptions{Size: 2, Channel: "news"}), [2]int{0, 2})
		assertEqual(t, "second draw", opened(db.SampleOptions{Size: 2}), [2]int{1, 2})
		assertEqual(t, "remaining items", opened(db.SampleOptions{}), [2]int{0, 4})
		for _, item := range dbtest.Collect(t, s.SampledItems(ctx)) {
			assertEqual(t, "actively sampled in a census: item "+item.Item, item.IsActivelySampled, false)
		}
		_, err := s.Sample(ctx, db.SampleOptions{Channel: "forum"})
		assertError(t, err, annotation.ErrNotFound, "forum")
	})
}

func TestCloseSampleAndRemoveChannelPreserveVotes(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c, ctx := newCrowdFixture(t, d, 10, withOverlap(2)), t.Context()
		first := c.join("").vote(1)
		importRows(t, c.Study, generateRows("wrong", 3)...)
		_, err := c.Sample(ctx, db.SampleOptions{})
		dbtest.Must(t, err)
		assertError(t, c.RemoveChannel(ctx, "news"), annotation.ErrConflict, "have voted")
		dbtest.Must(t, c.RemoveChannel(ctx, "wrong"))
		closed, err := c.CloseSample(ctx, "")
		dbtest.Must(t, err)
		remaining := db.ChannelProgress{Channel: "news", Items: 10, Totals: db.Totals{Sampled: 2, Votes: 1, RequiredVotes: 4}}
		assertEqual(t, "after closing", closed, []db.SampleResult{{ChannelProgress: remaining, Opened: -8}})
		assertEqual(t, "items left to answer", len(first.answerAll(answerConstant(1))), 1)
		assertEqual(t, "votes", len(dbtest.Collect(t, c.Votes(ctx, db.VoteFilter{}))), 2)
		_, err = c.Sample(ctx, db.SampleOptions{})
		dbtest.Must(t, err)
		assertEqual(t, "items opened again", len(first.answerAll(answerConstant(1))), 8)
	})
}

func TestClosedInviteRejectsOnlyNewAnnotators(t *testing.T) {
	dbtest.ForEachEngine(t, func(t *testing.T, d *db.DB) {
		c, ctx := newCrowdFixture(t, d, 1, withOverlap(5)), t.Context()
		for status, o := range map[string]db.InviteOptions{"full": {MaxUses: 1}, "expired": {Expires: c.now().Add(time.Hour)},
			"revoked": {}} {
			c.clock.Store(0)
			invite, err := c.CreateInvite(ctx, o)
			dbtest.Must(t, err)
			enrollment, err := d.Join(ctx, db.JoinRequest{Invite: invite.Token})
			dbtest.Must(t, err)
			c.advanceClock(time.Hour)
			if status == "revoked" {
				dbtest.Must(t, c.RevokeInvite(ctx, invite.Link("https://example.org/")))
			}
			_, err = d.Join(ctx, db.JoinRequest{Invite: invite.Token})
			assertError(t, err, annotation.ErrForbidden, status)
			resumed, err := d.Join(ctx, db.JoinRequest{Invite: invite.Token, AnnotatorID: enrollment.AnnotatorID})
			dbtest.Must(t, err)
			assertEqual(t, "resumed enrollment", resumed, db.Enrollment{
				AnnotatorID: enrollment.AnnotatorID, Study: "btc", Resumed: true, Scale: c.Scale, Questions: enrollment.Questions,
			})
		}
		_, err := d.Join(ctx, db.JoinRequest{Invite: "\x00"})
		assertError(t, err, annotation.ErrNotFound, "not valid")
	})
}

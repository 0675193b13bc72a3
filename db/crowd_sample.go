package db

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"hearsay/annotation"
	"hearsay/internal/assignment"
)

// SampleOptions select the items to open for voting. The zero value opens all.
type SampleOptions struct {
	Size    int    // items per channel, drawn at random from those not yet open; zero for all
	Channel string // empty for every channel
	Seed    uint64
	// By is the attribute, or one of [annotation.GroupFields], whose values are the strata. It is empty for a simple random sample.
	By string
	// EqualAllocation gives each stratum the same number of items, instead of a number proportional to its size.
	EqualAllocation bool
	// Items, if not nil, are the IDs to open instead of a random draw. They are
	// marked as actively sampled, because they are not representative of their channel.
	Items []string
}

// Totals are sums over sampled items.
type Totals struct {
	Sampled       int
	Complete      int // items that have all their required votes
	Votes         int // counted votes cast in the study, excluding imported ones
	RequiredVotes int `gorm:"column:wanted"` // required votes, including those already cast
}

// ChannelProgress is the voting progress of one channel.
type ChannelProgress struct {
	Channel string
	Items   int
	Totals
}

// SampleResult is a channel's progress after its sample changed.
type SampleResult struct {
	ChannelProgress
	Opened int // the number of items opened; negative if items were closed
}

// Progress returns each non-empty channel's progress, sorted by name. Its cost does not depend on the number of items or votes.
func (s *Study) Progress(ctx context.Context) (channels []ChannelProgress, err error) {
	err = s.db.read(ctx).Table("channels c").Joins("LEFT JOIN sample_totals t ON t.channel_id = c.id").
		Select(`c.name AS channel, c.items, coalesce(t.sampled, 0) AS sampled, coalesce(t.complete, 0) AS complete,
			coalesce(t.votes, 0) AS votes, coalesce(t.wanted, 0) AS wanted`).
		Where("c.study_id = ? AND c.items > 0", s.ID).Scan(&channels).Error
	slices.SortFunc(channels, func(a, b ChannelProgress) int { return cmp.Compare(a.Channel, b.Channel) })
	return channels, err
}

// sampleCandidate is an item that is neither sampled, nor gold, nor adjudicated on every question that applies to it.
type sampleCandidate struct {
	stratumKey
	itemID int64
}

// Sample opens items for voting, in random order after those already open. It never opens gold items, which are assigned
// separately. It commits in chunks so that voting can continue; if it is interrupted, the opened items are a random subset.
func (s *Study) Sample(ctx context.Context, options SampleOptions) ([]SampleResult, error) {
	if options.Size < 0 {
		return nil, annotation.Errorf(annotation.ErrInvalid, "a sample's size is a number of items, not %d", options.Size)
	}
	if options.By != "" {
		var err error
		options.By, err = s.FindAttributeName(ctx, options.By)
		if err != nil {
			return nil, err
		}
	}
	return s.changeSample(ctx, options.Channel, func() error {
		items, err := s.drawSample(ctx, options)
		if err != nil {
			return err
		}
		return writeQueueChunks(ctx, s, items, func(q *queue, chunk []sampleCandidate) { q.appendItems(ctx, chunk, options.Items != nil) })
	})
}

// CloseSample closes the sampled items that have no task, in one channel or, if channel is "", in all.
// A later sample can open them again.
func (s *Study) CloseSample(ctx context.Context, channel string) ([]SampleResult, error) {
	const hasNoTask = " AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.item_id = samples.item_id)"
	return s.changeSample(ctx, channel, func() error {
		itemIDs, err := readColumn[int64](ctx, s.db, `SELECT item_id FROM samples WHERE channel_id IN
			(SELECT id FROM channels WHERE study_id = ? AND (name = ? OR ? = ''))`+hasNoTask, s.ID, channel, channel)
		if err != nil {
			return err
		}
		return writeQueueChunks(ctx, s, itemIDs, func(q *queue, chunk []int64) {
			var closed assignment.Item
			q.query("DELETE FROM samples WHERE item_id"+q.db.inIDList()+hasNoTask+" RETURNING channel_id, wanted, votes",
				[]any{q.db.encodeIDList(chunk)}, []any{&closed.ChannelID, &closed.RequiredVotes, &closed.CountedVotes},
				func() { q.addTotals(closed.ChannelID, -1, computeTotals(closed.Entry)) })
		})
	})
}

// writeQueueChunks calls write for each chunk of maxRowsPerTransaction rows, in a separate transaction.
// The caller must hold the sample lock.
func writeQueueChunks[T any](ctx context.Context, s *Study, rows []T, write func(*queue, []T)) error {
	loader, closeLoader := s.db.openBulkLoader(ctx)
	defer closeLoader()
	s = &Study{ID: s.ID, db: loader}
	for chunk := range slices.Chunk(rows, maxRowsPerTransaction) {
		start := time.Now()
		err := s.withQueue(ctx, func(q *queue) error {
			write(q, chunk)
			return nil
		})
		if err != nil {
			return err
		}
		s.db.yieldWriteLock(start)
	}
	return nil
}

// changeSample calls change under the sample lock, and returns each channel's resulting progress.
func (s *Study) changeSample(ctx context.Context, channel string, change func() error) ([]SampleResult, error) {
	release, err := s.db.engine.lock(ctx, "sample")
	if err != nil {
		return nil, err
	}
	defer release()
	before, err := s.Progress(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(before) == 0:
		return nil, annotation.WithHints(annotation.Errorf(annotation.ErrInvalid, "study %q has no items", s.Name),
			annotation.CommandHint("add some", "annotate import items", "FILE"))
	case channel != "" && !slices.ContainsFunc(before, func(p ChannelProgress) bool { return p.Channel == channel }):
		return nil, s.newChannelNotFoundError(channel)
	}
	if err := change(); err != nil {
		return nil, err
	}
	after, err := s.Progress(ctx)
	result := make([]SampleResult, len(after))
	for i, progress := range after {
		result[i] = SampleResult{progress, progress.Sampled}
		if index := slices.IndexFunc(before, func(p ChannelProgress) bool { return p.Channel == progress.Channel }); index >= 0 {
			result[i].Opened -= before[index].Sampled
		}
	}
	return result, err
}

// drawSample returns the items to open, in random order. It records the strata of a random draw.
func (s *Study) drawSample(ctx context.Context, options SampleOptions) ([]sampleCandidate, error) {
	items, err := s.listSampleCandidates(ctx, options)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(options.Seed, uint64(len(items))))
	swap := func(i, j int) { items[i], items[j] = items[j], items[i] }
	slices.SortFunc(items, func(a, b sampleCandidate) int { return cmp.Compare(a.itemID, b.itemID) })
	items = slices.Compact(items)
	random.Shuffle(len(items), swap)
	if options.Items != nil || len(items) == 0 {
		return items, nil
	}
	counts := countCandidates(items)
	if options.Size > 0 {
		items, err = allocateSample(items, counts, options)
		if err != nil {
			return nil, err
		}
		random.Shuffle(len(items), swap) // Otherwise the items of large channels would tend to come first.
	}
	redrawn, err := s.drawActiveItems(ctx, options, items, counts, random)
	if err != nil {
		return nil, err
	}
	draw, err := s.recordDraw(ctx, options.By, counts)
	if err != nil {
		return nil, err
	}
	for i := range items {
		items[i].draw = draw
	}
	return items, s.markAsDrawn(ctx, redrawn, draw)
}

func (s *Study) listSampleCandidates(ctx context.Context, options SampleOptions) (candidates []sampleCandidate, err error) {
	adjudicated, err := s.loadAdjudicatedAnswers(ctx)
	if err != nil {
		return nil, err
	}
	questions := s.ListQuestions()
	var item annotation.Item
	var row sampleCandidate
	columns, targets := "id, channel_id", []any{&row.itemID, &row.channelID}
	if options.By != "" {
		columns, targets = columns+", "+groupColumns, append(targets, getGroupScanTargets(&item)...)
	}
	addCandidate := func() {
		if answers := adjudicated[row.itemID]; answers != nil {
			if _, isIncomplete := questions.FindUnanswered(answers); !isIncomplete {
				return
			}
		}
		row.stratum = strings.Clone(item.GroupValue(options.By))
		candidates = append(candidates, row)
	}
	query := "SELECT " + columns + ` FROM live_items i WHERE study_id = ?
		AND NOT EXISTS (SELECT 1 FROM samples s WHERE s.item_id = i.id)
		AND NOT EXISTS (SELECT 1 FROM gold g WHERE g.item_id = i.id AND NOT g.settled)`
	args := []any{s.ID}
	if options.Channel != "" {
		query += " AND channel_id = (SELECT id FROM channels WHERE study_id = ? AND name = ?)"
		args = append(args, s.ID, options.Channel)
	}
	if options.Items != nil {
		err = queryInChunks(ctx, s.db, query+" AND name IN (?...)", args, options.Items, targets, addCandidate)
	} else {
		err = forEachRow(ctx, s.db.streamPool, s.db.rebind(query), args, targets, func() bool {
			addCandidate()
			return true
		})
	}
	return candidates, err
}

// loadAdjudicatedAnswers returns the adjudicated answers by items.id.
func (s *Study) loadAdjudicatedAnswers(ctx context.Context) (map[int64]annotation.Answers, error) {
	answersByItem := map[int64]annotation.Answers{}
	var itemID int64
	var answer storedAnswer
	query := s.db.rebind("SELECT item_id, question, value FROM gold WHERE study_id = ? AND settled")
	err := forEachRow(ctx, s.db.reader, query, []any{s.ID}, []any{&itemID, &answer.question, &answer.value}, func() bool {
		if answersByItem[itemID] == nil {
			answersByItem[itemID] = annotation.Answers{}
		}
		answersByItem[itemID][answer.question] = answer.value
		return true
	})
	return answersByItem, err
}

// appendItems adds items to the tail of the fresh segment.
func (q *queue) appendItems(ctx context.Context, items []sampleCandidate, isActivelySampled bool) {
	requiredVotes := q.Study.Rules.Votes
	tail := &q.Tails[assignment.SegmentFresh]
	rows := bulkInsert{target: "samples (item_id, study_id, channel_id, picked, position, wanted, free, draw, stratum)"}
	rows.grow(len(items))
	for _, item := range items {
		*tail++
		rows.add(item.itemID, q.studyID, item.channelID, isActivelySampled, *tail, requiredVotes, requiredVotes, item.draw, item.stratum)
		q.addTotals(item.channelID, 1, Totals{Sampled: 1, RequiredVotes: requiredVotes})
	}
	q.setError(rows.insert(ctx, q.db, q.tx))
	q.IsDirty = true
}

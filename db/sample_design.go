package db

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"hearsay/annotation"
	"hearsay/internal/streams"
)

// SampledItem is an item that has been opened for voting.
type SampledItem struct {
	Item              string
	IsActivelySampled bool   // actively sampled, rather than drawn at random
	Stratum           string // in the draw that selected the item; empty if that was not stratified
	// InclusionProbability is the probability that any of the study's random draws selects the item.
	// It is 0 if the item was actively sampled, or drawn by a version that recorded none.
	InclusionProbability float64
}

// stratumKey identifies a stratum of one draw. Draws are numbered from 1 within a study.
type stratumKey struct {
	channelID, draw int64
	stratum         string
}

// channelDraw is one random draw in one channel.
type channelDraw struct {
	number     int64
	attribute  string                       // empty if the draw was not stratified
	lastItemID int64                        // items with a higher ID were imported after the draw
	fractions  map[string]samplingFractions // by stratum
}

// samplingFractions holds the fractions of a stratum's candidates that a draw opened, and that it opened and are included.
type samplingFractions struct{ opened, included float64 }

// loadDraws returns the draws by channel ID. A sampling fraction counts the items that are still in the sample,
// so it also holds after [Study.CloseSample] and after an interrupted draw. isIncluded is a condition on the item i.
func (s *Study) loadDraws(ctx context.Context, isIncluded string) (map[int64][]channelDraw, error) {
	draws := map[int64][]channelDraw{}
	var key stratumKey
	var draw channelDraw
	var candidateCount, sampledCount, includedCount float64
	query := `SELECT t.channel_id, t.draw, t.stratum, t.attribute, t.item_id, t.candidate_count,
			coalesce(n.sampled_count, 0), coalesce(n.included_count, 0)
		FROM sample_strata t JOIN channels c ON c.id = t.channel_id
		LEFT JOIN (SELECT channel_id, draw, stratum, count(*) AS sampled_count, count(*) FILTER (WHERE ` + isIncluded + `) AS included_count
			FROM (SELECT item_id AS id, channel_id, draw, stratum FROM samples WHERE study_id = ?) i GROUP BY 1, 2, 3) n
		ON n.channel_id = t.channel_id AND n.draw = t.draw AND n.stratum = t.stratum
		WHERE c.study_id = ? ORDER BY t.draw`
	targets := []any{
		&key.channelID, &draw.number, &key.stratum, &draw.attribute, &draw.lastItemID, &candidateCount, &sampledCount, &includedCount,
	}
	err := forEachRow(ctx, s.db.reader, s.db.rebind(query), []any{s.ID, s.ID}, targets, func() bool {
		list := draws[key.channelID]
		if len(list) == 0 || list[len(list)-1].number != draw.number {
			draw.fractions = map[string]samplingFractions{}
			list = append(list, draw)
		}
		list[len(list)-1].fractions[key.stratum] = samplingFractions{sampledCount / candidateCount, includedCount / candidateCount}
		draws[key.channelID] = list
		return true
	})
	return draws, err
}

// sampleRow is an item's row of samples, with the fields that strata are made of.
type sampleRow struct {
	stratumKey
	itemID            int64
	isActivelySampled bool
	item              annotation.Item
}

// computeInclusionProbability accumulates the draws that could have selected the item, each from the items left by earlier ones.
func (r *sampleRow) computeInclusionProbability(draws []channelDraw) (probability float64) {
	var openProbability float64
	for _, draw := range draws {
		if r.draw == 0 || r.itemID > draw.lastItemID {
			continue
		}
		stratum := r.stratum
		if draw.number != r.draw {
			stratum = r.item.GroupValue(draw.attribute)
		}
		probability += (1 - openProbability) * draw.fractions[stratum].included
		openProbability += (1 - openProbability) * draw.fractions[stratum].opened
	}
	return probability
}

// SampledItems streams every item that has been opened for voting, in import order, and then those of
// [Importer.AddSampledItem].
func (s *Study) SampledItems(ctx context.Context) iter.Seq2[SampledItem, error] {
	return s.streamSample(ctx, "TRUE")
}

// LabelSample is [Study.SampledItems] with the probability that an item is drawn and has a label, a gold answer or a human
// vote by now. The weights of the labels are then unaffected by items that a later draw opened and nobody has labelled.
func (s *Study) LabelSample(ctx context.Context) iter.Seq2[SampledItem, error] {
	return s.streamSample(ctx, "EXISTS (SELECT 1"+fromHumanVotes+`) OR EXISTS (SELECT 1 FROM live_labels l WHERE l.item_id = i.id)
		OR EXISTS (SELECT 1 FROM gold g WHERE g.item_id = i.id)`)
}

func (s *Study) streamSample(ctx context.Context, isIncluded string) iter.Seq2[SampledItem, error] {
	return func(yield func(SampledItem, error) bool) {
		draws, err := s.loadDraws(ctx, isIncluded)
		if err != nil {
			yield(SampledItem{}, err)
			return
		}
		fields := func(r *sampleRow) []any {
			return append(getGroupScanTargets(&r.item), &r.item.ID, &r.itemID, &r.channelID, &r.draw, &r.stratum, &r.isActivelySampled)
		}
		const query = "SELECT " + groupColumns + `, i.name, i.id, s.channel_id, s.draw, s.stratum, s.picked
			FROM samples s JOIN items i ON i.id = s.item_id WHERE s.study_id = ? ORDER BY s.item_id`
		for r, err := range streamRows(ctx, s.db, fields, query, s.ID) {
			if !yield(SampledItem{r.item.ID, r.isActivelySampled, r.stratum, r.computeInclusionProbability(draws[r.channelID])}, err) {
				return
			}
		}
		s.streamImportedSamples(ctx)(yield)
	}
}

// groupColumns are the columns of items i that [annotation.Item.GroupValue] reads.
const groupColumns = "i.time, i.source, i.author, i.attributes"

func getGroupScanTargets(i *annotation.Item) []any {
	return []any{timeScanner{&i.Time}, &i.Source, &i.Author, (*string)(&i.Attributes)}
}

// countCandidates returns the number of candidates in each stratum.
func countCandidates(candidates []sampleCandidate) map[stratumKey]int {
	counts := map[stratumKey]int{}
	for _, c := range candidates {
		counts[c.stratumKey]++
	}
	return counts
}

// allocateSample returns options.Size of each channel's shuffled candidates, in their order. Each stratum first gets
// up to two, which a variance estimate needs. The rest are allocated in proportion to the strata's sizes by the
// Sainte-Laguë method, or equally.
func allocateSample(candidates []sampleCandidate, counts map[stratumKey]int, options SampleOptions) ([]sampleCandidate, error) {
	const minStratumSize = 2
	strataByChannel := map[int64]int{}
	for key := range counts {
		strataByChannel[key.channelID]++
	}
	for _, stratumCount := range strataByChannel {
		if stratumCount > options.Size {
			err := annotation.Errorf(annotation.ErrInvalid,
				"%q has %d distinct values in one channel, and a sample of %d cannot include each",
				options.By, stratumCount, options.Size)
			return nil, annotation.WithHints(err, annotation.FieldHint("draw more", "size"))
		}
	}
	type rankedCandidate struct {
		priority float64
		index    int
	}
	ranks, ranked := map[stratumKey]int{}, make([]rankedCandidate, 0, min(len(candidates), len(counts)*options.Size))
	for i, c := range candidates {
		rank := ranks[c.stratumKey]
		ranks[c.stratumKey]++
		switch {
		case rank >= options.Size:
		case rank < minStratumSize || options.EqualAllocation:
			ranked = append(ranked, rankedCandidate{float64(rank - minStratumSize), i})
		default:
			ranked = append(ranked, rankedCandidate{(float64(rank) + 0.5) / float64(counts[c.stratumKey]), i})
		}
	}
	slices.SortStableFunc(ranked, func(a, b rankedCandidate) int { return cmp.Compare(a.priority, b.priority) })
	countByChannel := map[int64]int{}
	ranked = slices.DeleteFunc(ranked, func(r rankedCandidate) bool {
		countByChannel[candidates[r.index].channelID]++
		return countByChannel[candidates[r.index].channelID] > options.Size
	})
	slices.SortFunc(ranked, func(a, b rankedCandidate) int { return cmp.Compare(a.index, b.index) })
	return streams.MapSlice(ranked, func(r rankedCandidate) sampleCandidate { return candidates[r.index] }), nil
}

// drawActiveItems draws from the actively sampled items at the rate at which opened was drawn from their stratum, and adds
// them all to the candidates in counts. A draw that could not select them would under-represent the uncertain items.
func (s *Study) drawActiveItems(
	ctx context.Context, options SampleOptions, opened []sampleCandidate, counts map[stratumKey]int, random *rand.Rand,
) (drawn []sampleCandidate, err error) {
	var item annotation.Item
	var row sampleCandidate
	openedCounts, unopenedCounts := countCandidates(opened), maps.Clone(counts)
	query := s.db.rebind("SELECT " + groupColumns + `, i.id, i.channel_id FROM samples s JOIN items i ON i.id = s.item_id
		JOIN channels c ON c.id = s.channel_id WHERE s.study_id = ? AND s.picked AND (c.name = ? OR ? = '') ORDER BY i.id`)
	targets := append(getGroupScanTargets(&item), &row.itemID, &row.channelID)
	err = forEachRow(ctx, s.db.reader, query, []any{s.ID, options.Channel, options.Channel}, targets, func() bool {
		row.stratum = strings.Clone(item.GroupValue(options.By))
		counts[row.stratumKey]++
		if candidateCount := unopenedCounts[row.stratumKey]; candidateCount == 0 || random.IntN(candidateCount) < openedCounts[row.stratumKey] {
			drawn = append(drawn, row)
		}
		return true
	})
	return drawn, err
}

// markAsDrawn moves actively sampled items into the random draw with that number.
func (s *Study) markAsDrawn(ctx context.Context, items []sampleCandidate, draw int64) error {
	return s.db.writeSQL(ctx, func(tx *sql.Tx) error {
		query := s.db.rebind("UPDATE samples SET picked = FALSE, draw = ?, stratum = ? WHERE item_id = ?")
		for _, item := range items {
			if _, err := tx.ExecContext(ctx, query, draw, item.stratum, item.itemID); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordDraw stores the strata of a new draw, and returns its number. The caller must hold the sample lock.
func (s *Study) recordDraw(ctx context.Context, attribute string, counts map[stratumKey]int) (int64, error) {
	lastDraw, err := readColumn[int64](ctx, s.db, `SELECT coalesce(max(draw), 0) FROM sample_strata
		WHERE channel_id IN (SELECT id FROM channels WHERE study_id = ?)`, s.ID)
	if err != nil {
		return 0, err
	}
	lastItemIDs := map[int64]int64{}
	rows := bulkInsert{target: "sample_strata (channel_id, draw, attribute, stratum, candidate_count, item_id)"}
	for key, count := range counts {
		if lastItemIDs[key.channelID] == 0 {
			ids, err := readColumn[int64](ctx, s.db, "SELECT max(id) FROM live_items WHERE channel_id = ?", key.channelID)
			if err != nil {
				return 0, err
			}
			lastItemIDs[key.channelID] = ids[0]
		}
		rows.add(key.channelID, lastDraw[0]+1, attribute, key.stratum, count, lastItemIDs[key.channelID])
	}
	return lastDraw[0] + 1, rows.commit(ctx, s.db)
}

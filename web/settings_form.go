package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"hearsay/aggregation"
	"hearsay/annotation"
	"hearsay/internal/streams"
)

// settingsGroup is one card of the settings form.
type settingsGroup struct {
	ID, Title, Help string
	Open            bool // whether the card is initially expanded
	Rows            []settingsRow
	Add             string   // the label of the button that appends a row; empty for a fixed list
	StartingPoints  []option // buttons that replace the list
}

// settingsRow is a group of related fields.
type settingsRow struct {
	Title     string
	Screen    string // the preview panel to show while a field has the focus
	Remove    string // the row's name for the Remove button; empty for a fixed row
	CanMoveUp bool   // whether the row can swap with the previous one
	Fields    []field

	IsCollapsed bool // show only Title until it is clicked
}

func newSingleRow(fields ...field) []settingsRow { return []settingsRow{{Fields: fields}} }

// buildSettingsForm returns the form of all settings. Its fields are bound to s.
func buildSettingsForm(s *annotation.Study, models []string) []settingsGroup {
	r := &s.Rules
	return slices.Concat([]settingsGroup{
		{ID: "prompts", Title: "Prompts and language", Open: true, Rows: buildPromptRows(s),
			Help: "What is asked about each text, unless a question has a prompt of its own."},
	}, buildQuestionGroups(s), []settingsGroup{
		{ID: "before", Title: "Consent and instructions", Help: "Each is a step before the first task, unless it is empty.",
			Rows: []settingsRow{
				{Screen: "consent", Fields: []field{newTextField("rules.consent", "Consent form", &r.Consent).withKind("textarea")}},
				{Screen: "instructions",
					Fields: []field{newTextField("rules.instructions", "Instructions", &r.Instructions).withKind("textarea")}},
			}},
		{ID: "practice", Title: "Practice", Help: "Questions that tell the annotator the right answer, and why.",
			Rows: buildExerciseRows(s, "practice", r.Practice), Add: "Add a practice question"},
		{ID: "test", Title: "Qualifying test", Help: "Only those who pass go on to the items.", Add: "Add a test question", Rows: append(
			newSingleRow(newNumberField("rules.pass_mark", "Pass mark", &r.PassMark).withHelp("The share to get right, from 0 to 1.")),
			buildExerciseRows(s, "test", r.Test)...)},
	}, buildRuleGroups(r), []settingsGroup{buildStringsGroup(s), buildAnalysisGroup(s, models)}, buildAssetGroups(s))
}

// buildStringsGroup returns a field for each string of the annotator's page, which overrides the text in the study's language.
func buildStringsGroup(s *annotation.Study) settingsGroup {
	var fields []field
	for _, id := range annotation.StringIDs() {
		text := s.Strings[id]
		f := newTextField("strings."+id, id, &text).withFullWidth().withPlaceholder(annotation.Study{Language: s.Language}.Translate(id))
		setText := f.set
		f.set = func(values []string) bool {
			isValid := setText(values)
			s.Strings = setUnlessEmpty(s.Strings, id, text)
			return isValid
		}
		fields = append(fields, f)
	}
	return settingsGroup{
		ID: "strings", Title: "Text of the page", Help: "Replace any of it. Keep placeholders such as {answer}.", Rows: newSingleRow(fields...),
	}
}

func buildPromptRows(s *annotation.Study) []settingsRow {
	defaults := annotation.Study{Name: s.Name, Topic: s.Topic, Language: s.Language, Strings: s.Strings}
	languages := []option{{"", "English"}}
	for _, language := range annotation.Languages()[1:] {
		languages = append(languages, option{language.Code, language.Name})
	}
	rows := []settingsRow{{Screen: "channel.0",
		Fields: []field{
			newTextField("topic", "Topic", &s.Topic).withFullWidth().withHelp("What the default prompt asks about."),
			newTextField("prompt", "Prompt", &s.DefaultPrompt).withFullWidth().withPlaceholder(defaults.ChannelPrompt("")),
			newTextField("language", "Language of the page", &s.Language).withOptions(languages),
			newIntegerField("excerpt_chars", "Characters shown", &s.ExcerptChars).withHelp("Classifiers get the same. 0 for 500."),
		}}}
	for i := range s.Channels {
		c := &s.Channels[i]
		defaults.DefaultPrompt, defaults.Channels = s.DefaultPrompt, []annotation.Channel{{Name: c.Name, Chat: c.Chat}}
		rows = append(rows, settingsRow{Title: c.Name, Screen: fmt.Sprint("channel.", i), Fields: []field{
			newTextField("prompt of "+c.Name, "Prompt", &c.Prompt).withFullWidth().withPlaceholder(defaults.Prompt(c.Name)),
			newCheckboxField("chat of "+c.Name, "Its items are lines of chat", &c.Chat),
		}})
	}
	return rows
}

func buildScaleRows(scale annotation.Scale) (rows []settingsRow) {
	for i := range scale {
		p, name := &scale[i], fmt.Sprint("scale.", i)
		rows = append(rows, settingsRow{Title: fmt.Sprint("Answer ", i+1), Screen: "channel.0", Remove: name, Fields: []field{
			newIntegerField(name+".value", "Value", &p.Value), newTextField(name+".name", "Name", &p.Name),
			newTextField(name+".example", "Example", &p.Example),
			newCheckboxField(name+".off_scale", "Off the scale, as “Cannot tell” is", &p.OffScale),
		}})
	}
	return rows
}

func buildAnswerOptions(scale annotation.Scale) []option {
	return streams.MapSlice(scale, func(p annotation.Point) option { return option{strconv.Itoa(p.Value), p.Name} })
}

// getPointName returns the name of value on scale, or value in decimal if scale has no such point.
func getPointName(scale annotation.Scale, value int) string {
	if index, err := scale.Index(value); err == nil {
		return scale[index].Name
	}
	return strconv.Itoa(value)
}

func buildExerciseRows(s *annotation.Study, list string, exercises []annotation.Exercise) (rows []settingsRow) {
	values := streams.MapSlice(s.Scale, func(p annotation.Point) int { return p.Value })
	for i := range exercises {
		q, name := &exercises[i], fmt.Sprint(list, ".", i)
		answerFields := []field{
			newIntegerField(name+".answer", "Right answer", &q.Answer).withOptions(buildAnswerOptions(s.Scale)),
			newMultiChoiceField(name+".also", "Answers that also pass", &q.Also, values,
				func(v int) option { return option{strconv.Itoa(v), getPointName(s.Scale, v)} }),
		}
		if len(s.Questions) > 0 {
			answerFields = buildAnswerKeyFields(s.Questions, name, q)
		}
		row := settingsRow{Title: fmt.Sprint("Question ", i+1), Screen: name, Remove: name, Fields: append([]field{
			newTextField(name+".title", "Title (optional)", &q.Title).withFullWidth(),
			newTextField(name+".text", "Text", &q.Text).withKind("textarea"),
			newTextField(name+".channel", "Prompt of", &q.Channel).withOptions(newOptionsWithBlank("No channel", s.ChannelNames()...)),
		}, answerFields...)}
		if list == "practice" {
			row.Fields = append(row.Fields, newTextField(name+".explanation", "Explanation", &q.Explanation).withKind("textarea"))
		}
		rows = append(rows, row)
	}
	return rows
}

func buildRuleGroups(r *annotation.Rules) []settingsGroup {
	q, p, pay := &r.Quality, &r.Panel, &r.Pay
	return []settingsGroup{
		{ID: "votes", Title: "Votes", Help: "How many people see each item.", Rows: newSingleRow(
			newIntegerField("rules.votes", "Votes per item", &r.Votes).withHelp("Each from another person."),
			newIntegerField("rules.max_votes", "Maximum votes per item", &r.MaxVotes).
				withHelp("Uncertain items get more, up to this. 0 turns that off."),
			newNumberField("rules.confidence", "Confidence to stop at", &r.Confidence).
				withHelp("An item with this confidence gets no more votes."),
			newIntegerField("rules.quota", "Answers per annotator", &r.Quota).withHelp("0 for no limit."),
			newNumberField("rules.lease_seconds", "Task lease, in seconds", &r.LeaseSeconds).
				withHelp("After this inactivity the task is reassigned."),
		)},
		{ID: "quality", Title: "Quality", Help: "Someone whom a rule pauses is also left out, and can be restored.", Rows: newSingleRow(
			newNumberField("rules.quality.gold_share", "Share of gold tasks", &q.GoldShare).withHelp("Where the study has gold."),
			newNumberField("rules.quality.min_seconds", "Minimum median seconds", &q.MinSeconds).
				withHelp("Faster people are paused. 0 for never."),
			newIntegerField("rules.quality.attention_every", "Tasks per attention check", &q.AttentionEvery).withHelp("0 for no checks."),
			newIntegerField("rules.quality.attention_failures", "Failed checks that pause", &q.AttentionFailures).withHelp("0 for never."),
			newCheckboxField("rules.quality.pause_random", "Pause annotators who answer gold items at random", &q.PauseRandom),
			newCheckboxField("rules.quality.against_crowd", "Also those who answer at random where the others agree", &q.AgainstCrowd),
		)},
		{ID: "panel", Title: "Panel",
			Help: "For people who come from Prolific or a site like it. Prolific's and CloudResearch's parameters are known already.",
			Rows: newSingleRow(
				newTextField("rules.panel.completion_code", "Completion code", &p.CompletionCode),
				newTextField("rules.panel.no_work_code", "Code when no work is left", &p.NoWorkCode).withPlaceholder("The completion code"),
				newTextField("rules.panel.paused_code", "Code when paused", &p.PausedCode).withPlaceholder("The completion code"),
				newTextField("rules.panel.no_consent_code", "Code without consent", &p.NoConsentCode),
				newTextField("rules.panel.screened_out_code", "Code when screened out", &p.ScreenedOutCode),
				newTextField("rules.panel.id_parameter", "Parameter with the person's id", &p.IDParameter).
					withHelp("If set, nobody joins without it."),
				newTextField("rules.panel.session_parameter", "Parameter with the submission", &p.SessionParameter),
				newTextField("rules.panel.redirect", "Redirect URL", &p.Redirect).withFullWidth().withHelp("{code} and {id} are filled in."),
				newCheckboxField("rules.panel.repeats", "A new submission starts a new quota", &p.Repeats),
			)},
		{ID: "pay", Title: "Pay", Help: "Hearsay adds up the cost and the bonuses; the panel pays.", Rows: newSingleRow(
			newTextField("rules.pay.currency", "Currency", &pay.Currency),
			newNumberField("rules.pay.base", "Pay per submission", &pay.Base),
			newNumberField("rules.pay.per_task", "Bonus per answer", &pay.PerTask),
			newNumberField("rules.pay.fee_percent", "Panel's fee, in percent", &pay.FeePercent),
			newNumberField("rules.pay.vat_percent", "VAT on the fee, in percent", &pay.VATPercent),
			newNumberField("rules.pay.screened_out", "Pay when screened out", &pay.ScreenedOut),
		)},
	}
}

func buildAnalysisGroup(s *annotation.Study, models []string) settingsGroup {
	a := &s.Analysis
	return settingsGroup{ID: "analysis", Title: "Analysis", Help: "The default options of a run.", Rows: newSingleRow(
		newTextField("analysis.method", "Label method", &a.Method).withOptions(newOptionsWithBlank("The default", aggregation.Names()...)),
		newTextField("analysis.model", "Classifier", &a.Model).withOptions(newOptionsWithBlank("The default", models...)),
		newIntegerField("analysis.classes", "Classes", &a.Classes).
			withOptions([]option{{"0", "The default"}, {"2", "Two"}, {"3", "Three"}, {"5", "Five"}}),
		newTextField("analysis.time_zone", "Time zone of days", &a.TimeZone).withPlaceholder("UTC"),
		newTextField("analysis.filter", "Items that enter a series", &a.Filter).withPlaceholder("All").
			withHelp("Those with a predicted answer, such as relevance=Relevant."),
	)}
}

// buildAssetGroups returns the group with a row for each asset, or nil if the study has none.
func buildAssetGroups(s *annotation.Study) []settingsGroup {
	const maxExpandedAssets = 2
	if len(s.Assets) == 0 {
		return nil
	}
	group := settingsGroup{ID: "assets", Title: "Assets", Help: "Each asset's market, and the items that are tested against it."}
	for i := range s.Assets {
		asset := &s.Assets[i]
		channels := slices.Compact(slices.Sorted(slices.Values(append(s.ChannelNames(), asset.Channels...))))
		group.Rows = append(group.Rows, settingsRow{Title: asset.Name, IsCollapsed: len(s.Assets) > maxExpandedAssets, Fields: []field{
			newTextField("zone of "+asset.Name, "Its market's time zone", &asset.TimeZone).
				withPlaceholder(cmp.Or(s.Analysis.TimeZone, "UTC")),
			newTextField("close of "+asset.Name, "Closing time", &asset.Close).withHelp("Such as 16:00; empty for the default."),
			newListField("keywords of "+asset.Name, "Keywords", &asset.Keywords).
				withHelp("Separated by commas. Only items that mention one, or the cashtag, are tested."),
			newListField("splits of "+asset.Name, "Splits", &asset.Splits).
				withHelp("Such as 2020-08-31=4. Only for unadjusted prices."),
			newListField("accepted jumps of "+asset.Name, "Accepted jumps", &asset.AcceptedJumps).
				withHelp("Dates of real moves that look like errors."),
			newMultiChoiceField("channels of "+asset.Name, "Channels to test against it", &asset.Channels, channels,
				func(c string) option { return option{c, c} }).withHelp("Select none to test all."),
		}})
	}
	return []settingsGroup{group}
}

func flattenFields(groups []settingsGroup) (fields []field) {
	for _, group := range groups {
		for _, row := range group.Rows {
			fields = append(fields, row.Fields...)
		}
	}
	return fields
}

// maxListRows is the maximum length to which the form can grow a list.
const maxListRows = 200

// parseSettingsForm returns a copy of s with the values of form, after adding or removing the requested row. Settings
// that form lacks are unchanged. The result is not validated.
func parseSettingsForm(s annotation.Study, form url.Values) (annotation.Study, error) {
	s.Channels, s.Assets = slices.Clone(s.Channels), slices.Clone(s.Assets)
	s.Rules.Practice = allocateRows(s.Rules.Practice, "practice", form)
	s.Rules.Test = allocateRows(s.Rules.Test, "test", form)
	// Read the questions first, since they define the options of the exercise fields.
	err := parseQuestionFields(&s, form)
	err = cmp.Or(err, readFields(form, flattenFields(buildSettingsForm(&s, nil))...),
		checkExerciseAnswers("practice", s.Rules.Practice, form), checkExerciseAnswers("test", s.Rules.Test, form))
	var newPoint annotation.Point
	if len(s.Scale) > 0 {
		newPoint.Value = s.Scale[len(s.Scale)-1].Value + 1
	}
	s.Scale = addOrRemoveRow(s.Scale, "scale", form, newPoint)
	applyQuestionButtons(&s, form)
	s.Rules.Practice = addOrRemoveRow(s.Rules.Practice, "practice", form, newExercise(s))
	s.Rules.Test = addOrRemoveRow(s.Rules.Test, "test", form, newExercise(s))
	return s, err
}

// allocateRows returns one zero element for each row of the list name in form, or a copy of list if form lacks that
// list.
func allocateRows[T any](list []T, name string, form url.Values) []T {
	if !slices.Contains(form["list"], name) {
		return slices.Clone(list)
	}
	var rows []T
	for slices.Contains(form["row"], fmt.Sprint(name, ".", len(rows))) && len(rows) < max(maxListRows, len(list)) {
		rows = append(rows, *new(T))
	}
	return rows
}

// addOrRemoveRow applies the Add, Remove or Move up button of form to the list name.
func addOrRemoveRow[T any](list []T, name string, form url.Values, newRow T) []T {
	for i := range list {
		if form.Get("remove") == fmt.Sprint(name, ".", i) {
			return slices.Delete(list, i, i+1)
		}
		if i > 0 && form.Get("up") == fmt.Sprint(name, ".", i) {
			list[i-1], list[i] = list[i], list[i-1]
		}
	}
	if form.Get("add") == name && len(list) < maxListRows {
		return append(list, newRow)
	}
	return list
}

#include "widgets/panels/lens_panel.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QToolButton>

namespace passlens {
namespace {

/// What the colours of the lens mean.
QString legendOf(const Metric* metric, std::size_t partitions)
{
    const Palette& colors = Theme::palette();
    const auto swatch = [](Color color, const QString& label) {
        return QString("<span style='color: %1'>■</span>&nbsp;%2").arg(QColor(color).name(), label);
    };
    QStringList parts;
    if (metric) {
        const QStringList labels =
            metric->name == quantizationLoss ? QStringList{"0 dB", "5 dB", "10 dB to gain"}
            : metric->unit == Metric::Unit::Decibels
                ? QStringList{"60 dB", "35 dB", "10 dB"}
                : QStringList{"0.3%", "3%",
                              metric->combine == Metric::Combine::Sum ? "30% of the total" : "30% of the largest"};
        for (int step = 0; step < 3; ++step)
            parts << swatch(colors.heat(step / 2.0), labels[step]);
        return parts.join(" &nbsp; ");
    }
    constexpr std::uint32_t most = 4;
    parts << swatch(colors.removed, "CPU");
    for (std::uint32_t number = 1; number <= std::min<std::size_t>(partitions, most); ++number)
        parts << swatch(colors.partition(number), toQt(partitionName(number)));
    return parts.join(" &nbsp; ") + (partitions > most ? " …" : "");
}

} // namespace

LensPanel::LensPanel(Session& session, Checker& checker)
    : m_session(session)
    , m_checker(checker)
    , m_summary(new QLabel)
    , m_legend(new QLabel)
    , m_lens(new QComboBox)
    , m_by(new QComboBox)
    , m_release(new QComboBox)
    , m_table(new Table(tr("Ranking"), 0, [this](int row, int column, int role) { return cell(row, column, role); }))
    , m_caveat(new QLabel)
{
    m_summary->setAccessibleName(tr("Partitions"));
    m_lens->setAccessibleName(tr("Lens"));
    m_by->setAccessibleName(tr("Rows of the ranking"));
    m_by->addItems({tr("By node"), tr("By operator"), tr("By module"), tr("By source line")});
    m_release->setAccessibleName(tr("ExecuTorch release"));
    m_release->setToolTip(tr("Backends take more operators with each release"));
    m_caveat->setForegroundRole(QPalette::PlaceholderText);
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (QLabel* label : {m_summary, m_caveat}) {
        label->setTextFormat(Qt::PlainText);
        label->setWordWrap(true);
        label->setContentsMargins(8, 4, 8, 4);
    }
    auto* row = new QHBoxLayout;
    row->setContentsMargins(8, 6, 8, 2);
    for (QComboBox* box : {m_lens, m_by, m_release})
        row->addWidget(box, 1);
    auto* save = new QToolButton;
    save->setText(tr("CSV"));
    save->setAccessibleName(tr("Export the table"));
    save->setToolTip(tr("Export this table as a CSV file"));
    row->addWidget(save);
    for (QComboBox* box : {m_lens, m_by, m_release}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(6);
    }
    m_legend->setAccessibleName(tr("Legend"));
    m_legend->setTextFormat(Qt::RichText);
    m_legend->setContentsMargins(8, 0, 8, 4);
    m_legend->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    column->addLayout(row);
    column->addWidget(m_summary);
    column->addWidget(m_legend);
    column->addWidget(m_table, 1);
    column->addWidget(m_caveat);

    for (const QComboBox* box : {m_lens, m_by}) {
        connect(box, &QComboBox::activated, this, [this] {
            const int chosen = m_lens->currentIndex();
            m_checker.setLens(chosen > 0 ? std::optional<std::size_t>(chosen - 1) : std::nullopt,
                              static_cast<Ranking::By>(m_by->currentIndex()));
        });
    }
    m_table->setTextElideMode(Qt::ElideMiddle); // a name ends in its number, and a source line too
    QHeaderView* header = m_table->horizontalHeader();
    header->setSortIndicator(-1, Qt::DescendingOrder);
    header->setSortIndicatorShown(true);
    header->setHighlightSections(false);
    header->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    connect(header, &QHeaderView::sortIndicatorChanged, this, &LensPanel::sort);
    connect(save, &QToolButton::clicked, this, &LensPanel::exportRequested);
    connect(&Theme::instance(), &Theme::changed, this, &LensPanel::refresh);
    connect(&checker, &Checker::changed, this, &LensPanel::refresh);
    connect(m_table, &QAbstractItemView::clicked, this, &LensPanel::jump);
    connect(m_table, &QAbstractItemView::activated, this, &LensPanel::jump);
    connect(m_release, &QComboBox::activated, this, [this] {
        CheckOptions options = m_checker.options();
        options.release = m_release->currentData().toString().toStdString();
        m_checker.setOptions(options);
    });
}

void LensPanel::refresh()
{
    const CheckOptions& options = m_checker.options();
    const Metric* metric = m_checker.metric();
    const CheckResult& result = m_checker.result();
    const std::string overall =
        !metric ? result.summary()
        : metric->atOutputs
            ? "The outputs have an SQNR of " + metric->text(*metric->atOutputs)
            : metric->text(metric->overall())
                  + std::array{" in all", " at the worst node", " in the largest node"}[indexOf(metric->combine)];
    m_summary->setText(toQt(overall));
    m_legend->setText(legendOf(metric, result.delegation.partitions.size()));
    m_caveat->setText(
        metric ? (metric->isEstimate ? tr("This is estimated from the shapes, and not measured.") : QString())
        : result.delegation.basis == Delegation::Basis::Predicted
            ? (m_checker.hidesRealVerdicts()
                   ? tr("This prediction hides the file's real verdicts. Choose “No target” to see those. ")
                   : QString())
                  + toQt(result.delegation.caveat)
            : QString());
    m_caveat->setHidden(m_caveat->text().isEmpty());
    if (m_ranking.columns != m_checker.ranking().columns) {
        const QSignalBlocker quiet(m_table->horizontalHeader());
        m_table->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    }
    sort();

    m_lens->clear();
    m_lens->addItem(tr("Delegation"));
    for (const Metric& each : m_session.scene() ? std::span(m_session.timeline().metrics) : std::span<const Metric>())
        m_lens->addItem(toQt(elided(each.name, 40)));
    m_lens->setCurrentIndex(metric ? static_cast<int>(metric - m_session.timeline().metrics.data()) + 1 : 0);
    m_by->setVisible(metric);
    m_release->setVisible(!metric && options.target);
    m_release->clear();
    for (const std::string_view release : options.target ? options.target->releases : std::vector<std::string_view>())
        m_release->addItem(tr("ExecuTorch %1").arg(toQt(release)), toQt(release));
    m_release->setCurrentIndex(options.release.empty() ? m_release->count() - 1
                                                       : m_release->findData(toQt(options.release)));
}

void LensPanel::sort()
{
    m_ranking = m_checker.ranking();
    const QHeaderView& header = *m_table->horizontalHeader();
    if (const int column = header.sortIndicatorSection(); column >= 0 && column < std::ssize(m_ranking.columns)) {
        const auto keyOf = [&](const Ranking::Row& row) {
            return std::tie(row.cells[column].number, row.cells[column].text);
        };
        header.sortIndicatorOrder() == Qt::AscendingOrder
            ? std::ranges::stable_sort(m_ranking.rows, std::less(), keyOf)
            : std::ranges::stable_sort(m_ranking.rows, std::greater(), keyOf);
    }
    m_table->setRowCount(static_cast<int>(m_ranking.rows.size()), m_ranking.columns);
}

QVariant LensPanel::cell(int row, int column, int role) const
{
    const Ranking::Cell& cell = m_ranking.rows.at(row).cells.at(column);
    if (role == Qt::TextAlignmentRole && cell.number)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    return role == Qt::ToolTipRole   ? plainToolTip(cell.text)
           : role == Qt::DisplayRole ? toQt(elided(cell.text, 200))
                                     : QVariant();
}

void LensPanel::jump(const QModelIndex& index)
{
    const std::vector<NodeId>& nodes = m_ranking.rows.at(index.row()).nodes;
    const std::optional<NodeId> selected = m_session.selection().node;
    const auto current = std::find_if(nodes.rbegin(), nodes.rend(),
                                      [&](NodeId node) { return selected && m_checker.standsFor(*selected, node); });
    m_session.revealInPlace(current == nodes.rend() || current == nodes.rbegin() ? nodes.front() : *current.base());
}

} // namespace passlens

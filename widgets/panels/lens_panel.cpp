#include "widgets/panels/lens_panel.h"

#include "widgets/core/convert.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>

namespace passlens {
LensPanel::LensPanel(Session& session, Checker& checker)
    : m_session(session)
    , m_checker(checker)
    , m_summary(new QLabel)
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
        row->addWidget(box);
    column->addLayout(row);
    column->addWidget(m_summary);
    column->addWidget(m_table, 1);
    column->addWidget(m_caveat);

    for (const QComboBox* box : {m_lens, m_by}) {
        connect(box, &QComboBox::activated, this, [this] {
            const int chosen = m_lens->currentIndex();
            m_checker.setLens(chosen > 0 ? std::optional<std::size_t>(chosen - 1) : std::nullopt,
                              static_cast<Ranking::By>(m_by->currentIndex()));
        });
    }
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
    m_summary->setText(toQt(metric ? metric->text(metric->overall()) + " overall" : m_checker.result().summary()));
    m_caveat->setText(metric ? QString() : toQt(m_checker.result().delegation.caveat));
    m_table->setRowCount(static_cast<int>(m_checker.ranking().rows.size()), m_checker.ranking().columns);

    m_lens->clear();
    m_lens->addItem(tr("Delegation"));
    for (const Metric& each : m_session.scene() ? std::span(m_session.timeline().metrics) : std::span<const Metric>())
        m_lens->addItem(toQt(elided(each.name, 40)));
    m_lens->setCurrentIndex(metric ? static_cast<int>(metric - m_session.timeline().metrics.data()) + 1 : 0);
    m_by->setVisible(metric);
    m_release->setVisible(!metric && options.target);
    m_release->clear();
    for (const std::string_view release : options.target ? options.target->releases : std::vector<std::string_view>())
        m_release->addItem(tr("As in ExecuTorch %1").arg(toQt(release)), toQt(release));
    m_release->setCurrentIndex(options.release.empty() ? m_release->count() - 1
                                                       : m_release->findData(toQt(options.release)));
}

QVariant LensPanel::cell(int row, int column, int role) const
{
    const Ranking::Cell& cell = m_checker.ranking().rows.at(row).cells.at(column);
    if (role == Qt::TextAlignmentRole && cell.number)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    return role == Qt::ToolTipRole   ? plainToolTip(cell.text)
           : role == Qt::DisplayRole ? toQt(elided(cell.text, 200))
                                     : QVariant();
}

void LensPanel::jump(const QModelIndex& index)
{
    const std::vector<NodeId>& nodes = m_checker.ranking().rows.at(index.row()).nodes;
    const auto current = std::ranges::find(nodes, m_session.selection().node);
    m_session.reveal(current == nodes.end() || current + 1 == nodes.end() ? nodes.front() : *(current + 1));
}

} // namespace passlens
